//! A bounded pool of child processes that each answer one line at a time.
//!
//! A process starts when it is first needed. A process that is late or gone is ended, and a later line
//! starts another. No message here quotes a text or an answer.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::num::NonZeroUsize;
use std::path::{self, Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

const END: &str = "EOS\n";
/// Far more than any line's analysis, and a bound on a process that never stops writing.
const MAX_ANSWER_BYTES: u64 = 16 << 20;

/// How to start a process. No shell is involved.
pub struct CommandSpec {
    program: PathBuf,
    arguments: Vec<String>,
    folder: PathBuf,
}

impl CommandSpec {
    /// A bare name is looked for on the `PATH`. Relative paths, arguments too, start from `folder`.
    pub fn new(program: &str, arguments: &[String], folder: &Path) -> io::Result<Self> {
        let folder = path::absolute(Path::new(".").join(folder))?;
        let program = if program.contains(path::is_separator) { folder.join(program) } else { program.into() };
        Ok(Self { program, arguments: arguments.to_vec(), folder })
    }
}

pub struct Pool {
    spec: CommandSpec,
    timeout: Duration,
    state: Mutex<State>,
    freed: Condvar,
}

struct State {
    idle: Vec<Process>,
    /// How many more lines may be in hand at once.
    room: usize,
}

impl Pool {
    pub fn new(spec: CommandSpec, processes: NonZeroUsize, timeout: Duration) -> Self {
        let state = Mutex::new(State { idle: Vec::new(), room: processes.get() });
        Self { spec, timeout, state, freed: Condvar::new() }
    }

    /// The answer to `line`, up to its `EOS`.
    pub fn ask(&self, line: &str) -> Result<String, String> {
        let idle = self.enter().and_then(|mut process| process.is_running().then_some(process));
        let outcome = idle.map_or_else(|| Process::start(&self.spec), Ok).and_then(|process| {
            let answer = process.ask(line, self.timeout)?;
            Ok((process, answer))
        });
        let (process, answer) = match outcome {
            Ok((process, answer)) => (Some(process), Ok(answer)),
            Err(cause) => (None, Err(cause)),
        };
        self.leave(process);
        answer
    }

    fn enter(&self) -> Option<Process> {
        let state = self.state.lock().expect("no holder panics");
        let mut state = self.freed.wait_while(state, |state| state.room == 0).expect("no holder panics");
        state.room -= 1;
        state.idle.pop()
    }

    fn leave(&self, process: Option<Process>) {
        let mut state = self.state.lock().expect("no holder panics");
        state.room += 1;
        state.idle.extend(process);
        self.freed.notify_one();
    }
}

/// A pipe has no time limit, so a thread of its own waits on it, and ends when the process does.
struct Process {
    child: Child,
    lines: Sender<String>,
    answers: Receiver<String>,
}

impl Process {
    fn start(spec: &CommandSpec) -> Result<Self, String> {
        // A package's own files can ask for Juman++.
        if cfg!(fuzzing) {
            return Err("no program is started while fuzzing".into());
        }
        let failed = |error| format!("cannot start Juman++: {error}; install it, or set `command` under `[jumanpp]`");
        let mut command = Command::new(&spec.program);
        command.args(&spec.arguments).current_dir(&spec.folder);
        // What the process writes to its standard error may quote a text, and so must stay out of our log.
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().map_err(failed)?;
        let (mut input, output) = child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((lines, asked), (answered, answers)) = (mpsc::channel::<String>(), mpsc::channel());
        let process = Self { child, lines, answers };
        let converse = move || {
            let mut output = BufReader::new(output);
            asked.iter().try_for_each(|line| answered.send(exchange(&line, &mut input, &mut output).ok()?).ok())
        };
        thread::Builder::new().name("jumanpp".into()).spawn(converse).map_err(failed)?;
        Ok(process)
    }

    fn is_running(&mut self) -> bool {
        matches!(self.child.try_wait(), Ok(None))
    }

    fn ask(&self, line: &str, timeout: Duration) -> Result<String, String> {
        // If the thread is gone, so is the sender of the answers, which tells the same.
        let _ = self.lines.send(format!("{line}\n"));
        self.answers.recv_timeout(timeout).map_err(|error| match error {
            RecvTimeoutError::Timeout => format!(
                "Juman++ did not respond within `timeout_seconds` ({timeout:?}); try again, or raise that setting"
            ),
            RecvTimeoutError::Disconnected => {
                "Juman++ exited, or wrote output that tokend cannot read; check that `command` under `[jumanpp]` runs \
                 by itself"
                    .into()
            }
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // After a `fork` the process is no child of ours, and the parent still uses it.
        if self.is_running() {
            // Killing and waiting fail only for a process that is gone already.
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }
}

fn exchange(line: &str, input: &mut impl Write, output: &mut impl BufRead) -> io::Result<String> {
    input.write_all(line.as_bytes())?;
    let (mut output, mut answer) = (output.take(MAX_ANSWER_BYTES), String::new());
    loop {
        let start = answer.len();
        if output.read_line(&mut answer)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        if &answer[start..] == END {
            answer.truncate(start);
            return Ok(answer);
        }
    }
}
