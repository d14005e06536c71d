//! Passes the launcher's signals on to the command.

use std::{
    io::{self, IsTerminal},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use rustix::process::{Pid, Signal, kill_process};
use signal_hook::{
    consts::{SIGALRM, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH},
    iterator::{Handle, SignalsInfo, exfiltrator::WithRawSiginfo},
};

const FORWARDED: [i32; 8] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGWINCH];
/// A terminal sends these to the whole process group, so the command has its own copy.
const FROM_TERMINALS: [i32; 3] = [SIGINT, SIGQUIT, SIGWINCH];
/// The launcher dies of these too. Most others would have it dump its memory, with the key.
const REPEATED: [i32; 4] = [SIGHUP, SIGINT, SIGTERM, SIGKILL];

pub(super) struct Forwarder {
    handle: Handle,
    /// A bit for each signal that has arrived.
    seen: Arc<AtomicU64>,
}

impl Forwarder {
    pub(super) fn start(command: Pid) -> io::Result<Self> {
        let mut signals = SignalsInfo::<WithRawSiginfo>::new(FORWARDED)?;
        let forwarder = Self { handle: signals.handle(), seen: Arc::default() };
        let seen = forwarder.seen.clone();
        std::thread::Builder::new().spawn(move || {
            for arrived in &mut signals {
                seen.fetch_or(1 << arrived.si_signo, Ordering::SeqCst);
                if !is_from_terminal(arrived.si_signo, arrived.si_code)
                    && let Some(signal) = Signal::from_named_raw(arrived.si_signo)
                {
                    // The command may have just ended.
                    let _ = kill_process(command, signal);
                }
            }
        })?;
        Ok(forwarder)
    }

    pub(super) fn has_seen(&self, signal: i32) -> bool {
        FORWARDED.contains(&signal) && self.seen.load(Ordering::SeqCst) & (1 << signal) != 0
    }
}

impl Drop for Forwarder {
    fn drop(&mut self) {
        self.handle.close();
    }
}

/// Linux gives a signal of its own making a positive code. Other systems do not tell them apart.
fn is_from_terminal(signal: i32, code: i32) -> bool {
    FROM_TERMINALS.contains(&signal)
        && if cfg!(target_os = "linux") { code > 0 } else { io::stderr().is_terminal() }
}

/// Returns if the launcher does not die of this signal.
pub(super) fn die_of(signal: i32) {
    if REPEATED.contains(&signal) {
        drop(signal_hook::low_level::emulate_default_handler(signal));
    }
}
