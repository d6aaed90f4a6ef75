//! Ranges of addresses in `network` rules. No host is ever reached.

use tollgate::Policy;

use crate::home::Home;

#[test]
fn a_range_covers_every_spelling_of_its_addresses() {
    Home::new("deny network '10.0.0.0/8', 'fd00::/8'")
        .denies(
            "bypass",
            &[
                "curl http://10.0.0.0/",
                "curl http://10.255.255.255:8080/",
                "ssh me@10.1",
                "curl 167772161",
                "curl http://0xA.0.0.1./",
                "curl http://012.0.0.1/",
                "curl 'http://[::ffff:a00:1]/'",
                "curl 'http://[FD12:0::1]/'",
                "echo > /dev/tcp/0xa000001/80",
            ],
        )
        .asks(
            "bypass",
            &["curl \"http://$HOST/\"", "curl http://010.0.0.1/", "curl 'http://[64:ff9b::10.0.0.1]/'"],
        )
        .allows(
            "bypass",
            &[
                "curl http://11.0.0.0/",
                "curl http://0xb.1/",
                "curl 'http://[fe00::1]/'",
                "curl http://10.example.org/",
            ],
        );
}

#[test]
fn a_range_is_allowed_and_excepted_with_its_port() {
    Home::new("allow network '192.168.0.0/16:8080', '[fd00::/8]:443'")
        .allows("default", &["curl http://192.168.1.1:8080/", "curl 'https://[fd00::1]/'"])
        .asks(
            "default",
            &["curl http://192.168.1.1/", "curl http://192.169.0.0:8080/", "curl http://0300.168.1.1:8080/"],
        );
    Home::new("deny network except '10.0.0.0/8'")
        .allows("bypass", &["curl http://10.0.0.1/"])
        .denies("bypass", &["curl http://11.0.0.1/", "curl http://example.org/"]);
}

#[test]
fn the_loopback_range_covers_this_machine_s_other_names() {
    Home::new("deny network '127.0.0.0/8'")
        .denies("bypass", &["curl http://localhost/", "curl http://127.1/"])
        .asks("bypass", &["curl http://0/", "curl http://a.localhost/"]);
    Home::new("deny network localhost").asks("bypass", &["curl http://2130706433/", "echo > /dev/tcp/0/80"]);
}

#[test]
fn a_faulty_range_is_an_error() {
    for (range, message) in [
        ("10.0.0.0/33", "is not a range"),
        ("10.0.0.0/8:0", "is not a range"),
        ("10.0.0.1/8", "write `10.0.0.0/8`"),
        ("10.0/8", "is not a host"),
    ] {
        let error = Policy::compile(&format!("deny network '{range}'")).unwrap_err().to_string();
        assert!(error.contains(message), "{range}: {error}");
    }
}
