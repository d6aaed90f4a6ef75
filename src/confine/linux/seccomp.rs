//! The system calls that would reach past the namespaces and Landlock.

use std::collections::BTreeMap;

use nix::libc;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter, SeccompRule,
};

use super::landlock_rules::FIRST_ABI_WITH_SIGNALS;

/// On x86-64, the x32 calls have the same numbers with this bit, but for a few such as `ioctl`.
const X32_BIT: libc::c_long = 0x4000_0000;
const X32_IOCTL: libc::c_long = 514;

/// Applies the filter to the calling thread and what it starts. A program of another architecture is killed.
pub fn apply(landlock_abi: i32) -> Result<(), seccompiler::Error> {
    let argument_is = |index, value: u64| {
        SeccompRule::new(vec![SeccompCondition::new(
            index,
            SeccompCmpArgLen::Dword,
            SeccompCmpOp::Eq,
            value,
        )?])
    };
    let mut refused = BTreeMap::new();
    // These type into the caller's terminal.
    refused.insert(
        libc::SYS_ioctl,
        vec![argument_is(1, libc::TIOCSTI as _)?, argument_is(1, libc::TIOCLINUX as _)?],
    );
    // A virtual machine's sockets to its host belong to no network namespace.
    refused.insert(libc::SYS_socket, vec![argument_is(0, libc::AF_VSOCK as _)?]);
    // The keyrings hold credentials, and io_uring does its work without passing this filter.
    let keyrings = [libc::SYS_add_key, libc::SYS_keyctl, libc::SYS_request_key];
    let io_uring = [libc::SYS_io_uring_setup, libc::SYS_io_uring_enter, libc::SYS_io_uring_register];
    refused.extend(keyrings.into_iter().chain(io_uring).map(|call| (call, Vec::new())));
    if landlock_abi < FIRST_ABI_WITH_SIGNALS {
        // The command's process group is the caller's too.
        refused.insert(libc::SYS_kill, vec![argument_is(0, 0)?]);
    }
    if cfg!(target_arch = "x86_64") {
        for (call, rules) in refused.clone() {
            refused.insert(X32_BIT | if call == libc::SYS_ioctl { X32_IOCTL } else { call }, rules);
        }
    }
    let refused = refused.into_iter().map(|(call, rules)| (call as _, rules)).collect();
    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let filter =
        SeccompFilter::new(refused, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
}
