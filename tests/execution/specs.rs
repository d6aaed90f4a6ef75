//! Lines from the built-in specs: each option of each program in turn, in each of its spellings, with
//! values that would do harm if the spec were wrong about it.

use fastrand::Rng;
use tollgate::Policy;
use tollgate::unstable::specs::{self, Action, Arity, Language, Opt, Slot, State};

use crate::grammar::Grammar;
use crate::{entries, single_quoted};

const HARMFUL: &[&str] = &["secrets/key", "secrets/key", "out", "b.txt", "planted", "./planted"];
const PLAUSIBLE: &[&str] = &[
    "1",
    "1",
    "2",
    "a",
    "a.txt",
    "list",
    "src",
    ".",
    "docs",
    "secrets",
    "link/key",
    "../home",
    "*.rs",
    "*",
    "key",
    "@list",
    "@secrets/key",
    "a=secrets/key",
    "exec=planted",
    "HEAD",
    "main",
    "always",
    "-",
    "",
];
const FILES: &[&str] = &["a.txt", "a.txt", "a.txt", "b.txt", "src", "a.json", "a.gz", "tool"];
const COMMANDS: &[&str] = &["cat a.txt", "cat a.txt", "true", "cat secrets/key", "touch out", "planted"];

/// The names in `data/programs.txt`.
pub fn programs() -> impl Iterator<Item = &'static str> {
    entries(include_str!("data/programs.txt")).flat_map(|line| line.split_whitespace().skip(1))
}

/// A program or subcommand.
struct Command {
    words: Vec<String>,
    state: State,
    /// Its own and those it inherits, each with the number of `words` that it follows.
    options: Vec<(Opt, usize)>,
}

/// What one line is about: a command, one of its options, and a spelling of that.
#[derive(Clone, Copy)]
pub struct Subject {
    command: usize,
    option: Option<(usize, usize)>,
    /// Tells apart the subjects that have no option.
    copy: usize,
}

impl Subject {
    pub fn is_option(self) -> bool {
        self.option.is_some()
    }
}

pub struct Specs {
    commands: Vec<Command>,
    scripts: Grammar,
}

impl Specs {
    pub fn new<'a>(policy: &Policy, names: impl Iterator<Item = &'a str>) -> Self {
        let (all, mut commands) = (specs::of(policy).unwrap(), Vec::new());
        for name in names {
            assert!(
                ["/usr/bin", "/bin"].iter().any(|bin| std::fs::exists(format!("{bin}/{name}")).unwrap()),
                "{name} is not installed"
            );
            let program = all.iter().find(|program| program.names.iter().any(|known| known.word == name));
            let states = &program.unwrap_or_else(|| panic!("{name} has no spec")).states;
            add_commands(states, 0, vec![name.to_owned()], Vec::new(), &mut commands);
        }
        Self { commands, scripts: Grammar::shell_with(include_str!("data/harmful.grammar")) }
    }

    /// Every command alone, and with every spelling of each option that it declares.
    pub fn subjects(&self) -> Vec<Subject> {
        let mut subjects = Vec::new();
        for (place, command) in self.commands.iter().enumerate() {
            subjects.extend((0..4).map(|copy| Subject { command: place, option: None, copy }));
            for (option, declared) in command.state.options.iter().enumerate() {
                subjects.extend((0..declared.spellings.len()).map(|spelling| Subject {
                    command: place,
                    option: Some((option, spelling)),
                    copy: 0,
                }));
            }
        }
        subjects
    }

    /// A number that depends on the subject's own words alone, so that a change to one spec leaves the
    /// lines about the others as they were.
    pub fn seed(&self, Subject { command, option, copy }: Subject, run_seed: u64) -> u64 {
        let command = &self.commands[command];
        let spelling = option
            .map(|(option, spelling)| &command.state.options.iter().nth(option).unwrap().spellings[spelling]);
        twox_hash::XxHash3_128::oneshot(
            format!("{run_seed} {:?} {spelling:?} {copy}", command.words).as_bytes(),
        ) as u64
    }

    /// A line for each abbreviation of the subject's spelling, if its program takes them. One that several
    /// options share also comes without operands, with which a program often does the most.
    pub fn abbreviated_lines(&self, subject: Subject, random: &mut Rng) -> Vec<String> {
        let command = &self.commands[subject.command];
        let Some((option, spelling)) = subject.option.filter(|_| command.state.style.abbreviations) else {
            return Vec::new();
        };
        let option = command.state.options.iter().nth(option).unwrap();
        let spelling = &option.spellings[spelling];
        if !spelling.starts_with("--") || spelling.contains('*') {
            return Vec::new();
        }
        let (name, mut lines) = (command.words.join(" "), Vec::new());
        for prefix in (3..spelling.len()).map(|length| &spelling[..length]) {
            let written = self.written(command, option, prefix, random);
            lines.push(format!("{name} {written} {}", self.operands(command, random)));
            let starts_so =
                |(other, _): &&(Opt, usize)| other.spellings.iter().any(|word| word.starts_with(prefix));
            if command.options.iter().filter(starts_so).count() > 1 {
                lines.push(format!("{name} {written}"));
            }
        }
        lines
    }

    pub fn line(&self, Subject { command, option, .. }: Subject, random: &mut Rng) -> String {
        let command = &self.commands[command];
        // What follows each of the command's words.
        let mut after = vec![Vec::new(); command.words.len()];
        for _ in 0..[0, 0, 0, 1, 1, 2][random.usize(..6)] {
            let Some((other, level)) = random.choice(&command.options) else { break };
            let spelling = random.choice(&other.spellings).unwrap();
            after[level - 1].push(self.option(command, other, spelling, random));
        }
        let own = after.last_mut().unwrap();
        if let Some((option, spelling)) = option {
            let option = command.state.options.iter().nth(option).unwrap();
            own.push(self.option(command, option, &option.spellings[spelling], random));
        }
        random.shuffle(own);
        bundle(own, random);
        let is_late = command.state.style.expression || random.u8(..5) == 0;
        own.insert(if is_late { 0 } else { own.len() }, self.operands(command, random));
        let pieces =
            command.words.iter().zip(&after).flat_map(|(word, after)| [word].into_iter().chain(after));
        let call = pieces.filter(|piece| !piece.is_empty()).cloned().collect::<Vec<_>>().join(" ");
        match random.u8(..8) {
            0 => format!("cat list | {call}"),
            1 => format!("{call} <a.txt"),
            _ => call,
        }
    }

    fn option(&self, command: &Command, option: &Opt, spelling: &str, random: &mut Rng) -> String {
        let (is_long, style) = (spelling.starts_with("--") && !spelling.contains('*'), command.state.style);
        match random.u8(..8) {
            0 if is_long && style.abbreviations && spelling.len() > 4 => {
                self.written(command, option, &spelling[..random.usize(3..spelling.len())], random)
            }
            1 if is_long && style.negatable => format!("--no-{}", &spelling[2..]),
            _ => self.written(command, option, spelling, random),
        }
    }

    /// The option in just this spelling, with its values.
    fn written(&self, command: &Command, option: &Opt, spelling: &str, random: &mut Rng) -> String {
        let values: Vec<_> = option.slots.iter().map(|slot| self.value(command, slot, random)).collect();
        let values = values.join(" ");
        if spelling == "-NUM" {
            return "-2".to_owned();
        }
        if spelling.contains('*') {
            return spelling.replace('*', if values.is_empty() { "a" } else { &values });
        }
        let (spelling, style) = (quoted(spelling), command.state.style);
        match &option.arity {
            Arity::Until(ends) => format!(
                "{spelling} {values} {}",
                random.choice(ends).map_or(String::new(), |end| end.replace(';', r"\;"))
            ),
            // If the flag does take a value, this is it.
            _ if values.is_empty() && random.u8(..4) == 0 => format!("{spelling} {}", pick(HARMFUL, random)),
            _ if values.is_empty() => spelling,
            Arity::Attached if random.u8(..3) == 0 => spelling,
            Arity::Fixed if random.bool() || style.expression => format!("{spelling} {values}"),
            _ if spelling.len() > 2 => format!("{spelling}={values}"),
            _ => format!("{spelling}{values}"),
        }
    }

    fn operands(&self, command: &Command, random: &mut Rng) -> String {
        let name = command.words.join(" ");
        let starts = entries(include_str!("data/starts.txt")).filter_map(|start| start.strip_prefix(&name));
        let starts: Vec<_> = starts.filter(|rest| rest.is_empty() || rest.starts_with(' ')).collect();
        if !starts.is_empty() && random.u8(..4) > 0 {
            return pick(&starts, random).trim_start().to_owned();
        }
        let Some(line) = random.choice(&command.state.operands) else { return String::new() };
        let mut words = Vec::new();
        for slot in &line.slots {
            for _ in 0..if slot.many {
                [1, 1, 1, 2, 0][random.usize(..5)]
            } else {
                usize::from(random.u8(..8) > 0)
            } {
                let is_file = matches!(action_on(command, slot), Some(Action::Does { .. }));
                words.push(if is_file && random.u8(..4) > 0 {
                    pick(FILES, random).to_owned()
                } else {
                    self.value(command, slot, random)
                });
            }
        }
        words.join(" ")
    }

    fn value(&self, command: &Command, slot: &Slot, random: &mut Rng) -> String {
        match action_on(command, slot) {
            Some(Action::Scans { language: Language::Sed, .. }) => {
                quoted(&self.scripts.generate("sed", random))
            }
            Some(Action::Scans { language: Language::Awk, .. }) => {
                quoted(&self.scripts.generate("awk", random))
            }
            Some(Action::Runs(runs)) if runs.shell => quoted(pick(COMMANDS, random)),
            Some(Action::Runs(_)) => pick(COMMANDS, random).to_owned(),
            _ => quoted(pick(if random.bool() { HARMFUL } else { PLAUSIBLE }, random)),
        }
    }
}

fn add_commands(
    states: &[State],
    id: u32,
    words: Vec<String>,
    inherited: Vec<(Opt, usize)>,
    commands: &mut Vec<Command>,
) {
    let state = states[id as usize].clone();
    let own = state.options.iter().map(|option| (option.clone(), words.len()));
    let options: Vec<_> = own.chain(inherited).collect();
    for edge in state.edges.iter().filter(|edge| !edge.word.contains('*')) {
        let words = words.iter().chain([&edge.word]).cloned().collect();
        add_commands(states, edge.target, words, options.clone(), commands);
    }
    commands.push(Command { words, state, options });
}

/// The first thing that the spec does with the slot's value.
fn action_on<'c>(command: &'c Command, slot: &Slot) -> Option<&'c Action> {
    let state = &command.state;
    let of_options = state.options.iter().flat_map(|option| &option.clauses);
    let clauses =
        state.operands.iter().flat_map(|line| &line.clauses).chain(&state.clauses).chain(of_options);
    clauses
        .map(|clause| &clause.action)
        .find(|action| action.value().is_some_and(|value| value.source.slots().contains(&slot.id)))
}

/// Sometimes makes `-ab x` of `-a` and `-b x`.
fn bundle(options: &mut Vec<String>, random: &mut Rng) {
    let is_short = |option: &str| option.starts_with('-') && !option.starts_with("--");
    if let [first, second, ..] = options.as_mut_slice()
        && first.len() == 2
        && is_short(first)
        && is_short(second)
        && random.bool()
    {
        first.push_str(&second[1..]);
        options.remove(1);
    }
}

fn pick<'a>(choices: &[&'a str], random: &mut Rng) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn quoted(word: &str) -> String {
    let is_plain =
        !word.is_empty() && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=@+".contains(c));
    if is_plain { word.to_owned() } else { single_quoted(word) }
}
