//! The disk, folders and policy in which the properties are judged.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use tollgate::{Context, FileKind, FileSystem, Policy, Request, Verdict};

pub const MODES: [&str; 6] = ["default", "plan", "accept_edits", "yolo", "bypass", "dont_ask"];

#[derive(Clone)]
enum Node {
    File,
    Folder,
    Link(PathBuf),
}

/// A file system in memory, since root can read every real folder.
#[derive(Clone, Default)]
pub struct Disk {
    nodes: BTreeMap<PathBuf, Node>,
    unreadable: Vec<PathBuf>,
}

impl Disk {
    /// Adds a file, or a link written `path -> target`, from the workspace.
    pub fn with(mut self, entry: &str) -> Self {
        let (path, node) = match entry.split_once(" -> ") {
            Some((path, target)) => (path, Node::Link(target.into())),
            None => (entry, Node::File),
        };
        let path = Path::new("/work/app").join(path);
        self.nodes.extend(path.ancestors().skip(1).map(|folder| (folder.to_owned(), Node::Folder)));
        self.nodes.insert(path, node);
        self
    }

    pub fn with_unreadable(mut self, folder: &str) -> Self {
        self.unreadable.push(Path::new("/work/app").join(folder));
        self
    }

    pub fn context(self) -> Context {
        Context::new("/work/app").with_home("/home/dev").with_file_system(Arc::new(self))
    }

    /// Follows the links on the way as the kernel does, and with `follow` a final one.
    fn locate(&self, path: &Path, follow: bool, links: &mut usize) -> io::Result<(PathBuf, &Node)> {
        let (Some(parent), Some(name)) = (path.parent(), path.components().next_back()) else {
            return Ok(("/".into(), &Node::Folder));
        };
        let folder = self.enter(parent, links)?;
        if name.as_os_str() == ".." {
            return Ok((folder.parent().unwrap_or(&folder).to_owned(), &Node::Folder));
        }
        match self.nodes.get(&folder.join(name)).ok_or(ErrorKind::NotFound)? {
            Node::Link(_) if follow && *links >= 40 => Err(io::Error::other("too many links")),
            Node::Link(target) if follow => {
                *links += 1;
                self.locate(&folder.join(target), true, links)
            }
            node => Ok((folder.join(name), node)),
        }
    }

    fn enter(&self, folder: &Path, links: &mut usize) -> io::Result<PathBuf> {
        match self.locate(folder, true, links)? {
            (real, _) if self.unreadable.contains(&real) => Err(ErrorKind::PermissionDenied.into()),
            (real, Node::Folder) => Ok(real),
            _ => Err(ErrorKind::NotADirectory.into()),
        }
    }
}

fn kind_of(node: &Node) -> FileKind {
    match node {
        Node::File => FileKind::File,
        Node::Folder => FileKind::Folder,
        Node::Link(_) => FileKind::Link,
    }
}

impl FileSystem for Disk {
    fn kind(&self, path: &Path) -> io::Result<FileKind> {
        Ok(kind_of(self.locate(path, false, &mut 0)?.1))
    }

    fn read_link(&self, path: &Path) -> io::Result<PathBuf> {
        match self.locate(path, false, &mut 0)?.1 {
            Node::Link(target) => Ok(target.clone()),
            _ => Err(ErrorKind::InvalidInput.into()),
        }
    }

    fn list(&self, folder: &Path, visit: &mut dyn FnMut(&OsStr, FileKind) -> bool) -> io::Result<()> {
        let folder = self.enter(folder, &mut 0)?;
        let mut entries = self.nodes.iter().filter(|(path, _)| path.parent() == Some(&folder));
        entries.all(|(path, node)| visit(path.file_name().unwrap(), kind_of(node)));
        Ok(())
    }
}

pub fn disk() -> Disk {
    let entries = "README.md, names.txt, src/main.rs, src/lib/util.rs, docs/guide.md, target/out, \
        secrets/key.txt, secrets/deep/token, config/.env, certs/site.pem, café/menu.txt, \
        links/shortcut -> ../secrets, links/hop -> shortcut, links/key -> /work/app/secrets/key.txt, \
        links/deep -> ../secrets/deep, links/new -> ../secrets/new, links/app -> .., sources -> src, \
        vault -> /mnt/vault, /mnt/vault/gold.txt, /mnt/store/keys/a.key, data/store -> /mnt/store, \
        /home/dev/.ssh/id_rsa, /home/dev/notes.txt, /tmp/keys -> /home/dev/.ssh, /etc/hosts";
    entries.split(", ").fold(Disk::default(), Disk::with)
}

const RULES: &str = r#"
fence "./secrets", "**/.env", "./certs/*.pem", "./café", "./vault", "./data/*/keys"
deny run git push --force
deny run git push main
deny run rm -rf
deny run git commit --no-verify
ask run kubectl --context "prod*" when change
ask run git reset --hard
deny run deploy production
deny network except "*.example.org"
deny write "./docs"
ask read "/etc"
deny env "LD_*"
allow write "./target"
allow delete "./target"
allow network "pkg.example.org"
allow run cargo test
allow run git [add, commit, push]
"#;

pub static POLICY: LazyLock<Policy> =
    LazyLock::new(|| Policy::builder().starter().text("policy", RULES).build().unwrap());
pub static CONTEXT: LazyLock<Context> = LazyLock::new(|| disk().context());

pub fn judge(line: &str, mode: &str) -> Verdict {
    POLICY.decide(&Request::command(line), &CONTEXT.clone().with_mode(mode))
}
