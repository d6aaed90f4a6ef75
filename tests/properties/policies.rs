//! Makes policies as plain data, with their text, and requests for them.

use serde_json::json;
use tollgate::{Decision, Request};

use crate::dice::Dice;

type Word = &'static str;

pub const MODES: [Word; 3] = ["first", "second", "third"];
pub const COMMANDS: [Word; 3] = ["get", "put", "drop"];
const PATTERNS: &[Word] = &[
    "./src",
    "./src/*.rs",
    "./src/**/util.rs",
    "./docs",
    "./Docs/guide.md",
    "~/notes.txt",
    "**/*.md",
    "**/lib",
    "/work/app/target",
    "./*/out",
    "/etc",
    "**/util.*",
    "./s*c/main.rs",
    "/work/*/src",
];
const PATHS: &[Word] = &[
    "src/main.rs",
    "./src/lib/util.rs",
    "SRC/main.rs",
    "src2/main.rs",
    "docs/guide.md",
    "README.md",
    "target/out",
    "/home/dev/notes.txt",
    "/etc/hosts",
    "docs/../src/lib",
];
const HOST_PATTERNS: &[Word] = &["example.org", "*.example.org", "pkg.*", "*ample*", "10.1.0.0/16"];
const HOSTS: &[Word] = &[
    "example.org",
    "pkg.example.org",
    "a.b.example.org",
    "pkg.example.com",
    "other.test",
    "10.1.2.3",
    "10.2.2.3",
];
const NAME_PATTERNS: &[Word] = &["APP_*", "APP_MODE", "*_MODE", "A*L"];
const NAMES: &[Word] = &["APP_MODE", "APP_LEVEL", "RUN_MODE", "OTHER"];
pub const TOOL_WITH_SPEC: Word = "APP_LEVEL";
const VALUE_PATTERNS: &[Word] = &["prod", "prod*", "*-eu", "dev"];
const VALUES: &[Word] = &["prod", "prod-eu", "dev", "test"];

#[derive(Clone, Copy, Debug)]
pub struct Switch {
    pub short: char,
    pub long: Word,
    pub takes_value: bool,
    /// On its value, if it takes one.
    pub does: Option<Word>,
    /// The subcommand that declares it; `None` for the program.
    pub owner: Option<Word>,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub name: Word,
    pub on_operands: Option<Word>,
    pub does: Word,
    /// The flag that takes `does` away.
    pub unless: Option<Word>,
}

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// Without it, the pattern is about `other`, which has no spec.
    pub has_spec: bool,
    pub commands: Vec<Word>,
    pub options: Vec<(Word, Option<Word>)>,
    pub operands: Vec<Word>,
    /// It ends in `--`.
    pub dashes: bool,
    pub exact: bool,
    pub when: Option<Word>,
    pub except: Option<(Word, Option<Word>)>,
}

#[derive(Clone, Debug)]
pub enum Subject {
    /// An effect, `edit`, `fence` or `secret`.
    Effect {
        kind: Word,
        targets: Vec<Word>,
        except: Vec<Word>,
    },
    Run(Run),
    /// `tool NAME when stage is PATTERN`.
    ToolCalls {
        name: Word,
        stage: Word,
    },
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub decision: Decision,
    pub subject: Subject,
    pub mode: Option<Word>,
}

#[derive(Clone, Debug)]
pub struct Mode {
    pub name: Word,
    pub parent: Option<Word>,
    pub otherwise: Option<Decision>,
    pub read_only: bool,
    pub never_ask: bool,
}

/// The spec of the program `tool`, three modes and some rules.
#[derive(Clone, Debug)]
pub struct Model {
    pub switches: Vec<Switch>,
    pub commands: Vec<Command>,
    pub modes: Vec<Mode>,
    pub rules: Vec<Rule>,
}

pub const DECISIONS: [Decision; 3] = [Decision::Allow, Decision::Ask, Decision::Deny];

fn sometimes<T: Clone>(dice: &mut Dice, times: usize, choices: &[T]) -> Option<T> {
    dice.one_in(times).then(|| dice.pick(choices))
}

impl Model {
    pub fn new(dice: &mut Dice) -> Self {
        let names =
            [('a', "all"), ('f', "force"), ('n', "dry-run"), ('e', "env"), ('o', "output"), ('u', "url")];
        let switch = |(short, long)| {
            let does = match short {
                'o' => Some(dice.pick(&["write", "read", "delete"])),
                'u' => Some("network"),
                'e' | 'n' => None,
                _ => sometimes(dice, 2, &["change", "reveal", "query", "destroy", "publish"]),
            };
            let owner = sometimes(dice, 3, &COMMANDS).filter(|_| short != 'n');
            Switch { short, long, takes_value: "eou".contains(short), does, owner }
        };
        let switches = names.map(switch).into();
        let command = |name| Command {
            name,
            on_operands: sometimes(dice, 2, &["read", "write", "delete"]),
            does: dice.pick(&["query", "change", "query", "change", "destroy"]),
            unless: sometimes(dice, 2, &["dry-run"]),
        };
        let commands = COMMANDS.map(command).into();
        let mode = |(place, name)| Mode {
            name,
            parent: if place == 0 { None } else { sometimes(dice, 2, &MODES[..place]) },
            otherwise: dice.pick(&[
                None,
                Some(Decision::Allow),
                Some(Decision::Allow),
                Some(Decision::Ask),
                Some(Decision::Deny),
            ]),
            read_only: dice.one_in(6),
            never_ask: dice.one_in(6),
        };
        let modes = MODES.into_iter().enumerate().map(mode).collect();
        let mut model = Self { switches, commands, modes, rules: Vec::new() };
        let rule = |dice: &mut Dice| {
            let decision = dice.pick(&[Decision::Allow, Decision::Allow, Decision::Ask, Decision::Deny]);
            model.rule(dice, decision)
        };
        model.rules = dice.several(2, 16, rule);
        model
    }

    pub fn switches_of(&self, command: Option<Word>) -> Vec<Switch> {
        self.switches
            .iter()
            .filter(|switch| switch.owner.is_none() || switch.owner == command)
            .copied()
            .collect()
    }

    pub fn rule(&self, dice: &mut Dice, decision: Decision) -> Rule {
        let kinds = [
            "read", "write", "delete", "edit", "fence", "network", "env", "tool", "query", "change", "exec",
            "reveal", "destroy", "publish", "secret",
        ];
        let kind = if dice.one_in(3) { "run" } else { dice.pick(&kinds) };
        let kind = if kind == "fence" && decision != Decision::Deny { "read" } else { kind };
        let kind = if kind == "secret" && decision != Decision::Ask { "read" } else { kind };
        let is_statement = matches!(kind, "fence" | "secret");
        let tests_argument = kind == "tool" && dice.one_in(2);
        let mut limited = |pool: &[Word]| Subject::Effect {
            kind,
            targets: dice.several(usize::from(is_statement), 2, |dice| dice.pick(pool)),
            except: sometimes(dice, 3, pool).into_iter().collect(),
        };
        let subject = match kind {
            "read" | "write" | "delete" | "edit" | "fence" | "secret" => limited(PATTERNS),
            "network" => limited(HOST_PATTERNS),
            "tool" if tests_argument => {
                Subject::ToolCalls { name: dice.pick(NAME_PATTERNS), stage: dice.pick(VALUE_PATTERNS) }
            }
            "env" | "tool" => limited(NAME_PATTERNS),
            "run" => Subject::Run(self.run(dice)),
            _ => Subject::Effect { kind, targets: Vec::new(), except: Vec::new() },
        };
        Rule { decision, subject, mode: sometimes(dice, 3, &MODES).filter(|_| kind != "fence") }
    }

    fn run(&self, dice: &mut Dice) -> Run {
        if dice.one_in(4) {
            let operands = dice.several(0, 2, |dice| dice.pick(VALUE_PATTERNS));
            return Run { operands, exact: dice.one_in(4), ..Run::default() };
        }
        let commands = dice.several(0, 2, |dice| dice.pick(&COMMANDS));
        let switches = self.switches_of(commands.first().copied().filter(|_| commands.len() == 1));
        let option = |dice: &mut Dice| {
            let switch = dice.pick(&switches);
            (
                switch.long,
                switch.takes_value.then(|| if switch.short == 'e' { dice.pick(VALUE_PATTERNS) } else { "*" }),
            )
        };
        Run {
            has_spec: true,
            dashes: dice.one_in(10),
            exact: dice.one_in(6),
            options: dice.several(0, 1, option),
            operands: sometimes(dice, 3, &["src/*", "*.md", "target/out"])
                .into_iter()
                .filter(|_| !commands.is_empty())
                .collect(),
            when: sometimes(dice, 4, &["change", "write", "read", "destroy"]),
            except: dice.one_in(4).then(|| option(dice)),
            commands,
        }
    }

    /// The statements, whose order means nothing.
    pub fn statements(&self) -> Vec<String> {
        let declared = |owner: Option<Word>| -> String {
            let line = |Switch { short, long, takes_value, does, .. }: &Switch| {
                let (kind, slot) =
                    if *takes_value { ("option", format!("<{short}>")) } else { ("flag", String::new()) };
                let does = does.map(|does| format!("{} {}", clause(does), slot.trim_matches(['<', '>'])));
                format!("{kind} -{short} --{long} {slot} {}\n", does.unwrap_or_default())
            };
            self.switches.iter().filter(|switch| switch.owner == owner).map(line).collect()
        };
        let command = |Command { name, on_operands, does, unless }: &Command| {
            let on_operands = on_operands.map(|does| format!("does {does} item")).unwrap_or_default();
            let unless = unless.map(|flag| format!("unless --{flag}")).unwrap_or_default();
            format!(
                "command {name} {{\n{}operands <item>... {on_operands}\n{} {unless}\n}}\n",
                declared(Some(name)),
                clause(does)
            )
        };
        let rules = |mode| self.rules.iter().filter(move |rule| rule.mode == mode).map(Rule::text);
        let mode = |mode: &Mode| {
            let parent = mode.parent.map(|parent| format!("extends {parent}")).unwrap_or_default();
            let mut body: Vec<_> = rules(Some(mode.name)).collect();
            body.extend(mode.otherwise.map(|decision| format!("otherwise {decision}")));
            body.extend(mode.read_only.then(|| "read only".into()));
            body.extend(mode.never_ask.then(|| "never ask".into()));
            format!("mode {} {parent} {{\n{}\n}}", mode.name, body.join("\n"))
        };
        let spec = format!(
            "command tool {{\n{}{}}}",
            declared(None),
            self.commands.iter().map(command).collect::<String>()
        );
        [spec, format!("tool {TOOL_WITH_SPEC} {{ does write files.path }}")]
            .into_iter()
            .chain(self.modes.iter().map(mode))
            .chain(rules(None))
            .collect()
    }

    pub fn text(&self) -> String {
        self.statements().join("\n")
    }

    /// A request in which every word is known, and every word of `tool` is in its spec.
    pub fn request(&self, dice: &mut Dice) -> Request {
        let mut words = Vec::new();
        match dice.below(12) {
            0 => return Request::Read(dice.pick(PATHS).into()),
            1 => return Request::Edit(dice.pick(PATHS).into()),
            2 => return Request::Delete(dice.pick(PATHS).into()),
            3 => return Request::Fetch(format!("https://{}/", dice.pick(HOSTS))),
            4 => {
                let files = dice.several(1, 2, |dice| json!({"path": dice.pick(PATHS)}));
                let input = json!({"stage": dice.several(1, 2, |dice| dice.pick(VALUES)), "files": files});
                return Request::tool(dice.pick(NAMES), input);
            }
            5 | 6 => {
                words.push("other".to_owned());
                words.extend(dice.several(0, 3, |dice| {
                    if dice.one_in(4) { dice.pick(PATHS) } else { dice.pick(VALUES) }.to_owned()
                }));
            }
            _ => {
                let command = dice.pick(&COMMANDS);
                words.push("tool".to_owned());
                words.extend(dice.one_in(4).then(|| option_words(dice, &self.switches_of(None))));
                words.push(command.to_owned());
                let switches = self.switches_of(Some(command));
                words.extend(dice.several(0, 4, |dice| {
                    if dice.one_in(3) { dice.pick(PATHS).to_owned() } else { option_words(dice, &switches) }
                }));
                words.extend(dice.one_in(8).then(|| format!("-- --force {}", dice.pick(PATHS))));
            }
        }
        let prefix = sometimes(dice, 8, NAMES).map(|name| format!("{name}=1 ")).unwrap_or_default();
        let redirection = sometimes(dice, 8, PATHS).map(|path| format!(" > {path}")).unwrap_or_default();
        Request::command(format!("{prefix}{}{redirection}", words.join(" ")))
    }

    /// The same, or one that is only partly understood.
    pub fn any_request(&self, dice: &mut Dice) -> Request {
        match self.request(dice) {
            Request::Command(line) if dice.one_in(2) => {
                let forms = [
                    "§ \"$X\"",
                    "cat \"$X\"",
                    "echo > \"$X\"",
                    "rm \"$X\"",
                    "curl -s \"https://$X\"",
                    "§ --extra",
                    "§ --extra prod",
                    "§ src/*",
                    "cd \"$X\"; §",
                    "wrap §",
                    "timeout 1 §",
                    "wrap timeout --extra 1 §",
                    "§; grep -r a .",
                    "§; cat \"$X\"",
                ];
                Request::command(dice.pick(&forms).replace('§', &line))
            }
            request => request,
        }
    }
}

fn clause(effect: &str) -> String {
    let consequence =
        if matches!(effect, "destroy" | "publish") { " because \"cannot be undone\"" } else { "" };
    format!("does {effect}{consequence}")
}

fn option_words(dice: &mut Dice, switches: &[Switch]) -> String {
    let Switch { short, long, takes_value, .. } = dice.pick(switches);
    let name = dice.pick(&[format!("--{long}"), format!("-{short}"), format!("-n{short}")]);
    let glue = dice.pick(&[" ", if name.starts_with("--") { "=" } else { "" }]);
    let value = dice.pick(match short {
        'o' => PATHS,
        'u' => HOSTS,
        _ => VALUES,
    });
    if takes_value { format!("{name}{glue}{value}") } else { name }
}

impl Rule {
    pub fn text(&self) -> String {
        let list = |words: &[Word]| words.iter().map(|word| format!("{word:?}")).collect::<Vec<_>>();
        let option =
            |(long, value): &(Word, Option<Word>)| format!("--{long} {}", list(value.as_slice()).concat());
        let (start, except) = match &self.subject {
            Subject::Effect { kind, targets, except } => {
                let start = if matches!(*kind, "fence" | "secret") {
                    (*kind).into()
                } else {
                    format!("{} {kind}", self.decision)
                };
                (format!("{start} {}", list(targets).join(", ")), list(except).join(", "))
            }
            Subject::ToolCalls { name, stage } => {
                (format!("{} tool {name:?} when stage is {stage:?}", self.decision), String::new())
            }
            Subject::Run(run) => {
                let keyword = if run.exact { "exactly run" } else { "run" };
                let program = if run.has_spec { "tool" } else { "other" };
                let mut words = vec![format!("{} {keyword} {program}", self.decision)];
                words.extend((!run.commands.is_empty()).then(|| format!("[{}]", run.commands.join(", "))));
                words.extend(run.options.iter().map(option).chain(list(&run.operands)));
                words.extend(run.dashes.then(|| "--".to_owned()));
                words.extend(run.when.map(|effect| format!("when {effect}")));
                (words.join(" "), run.except.iter().map(option).collect())
            }
        };
        if except.is_empty() { start } else { format!("{start} except {except}") }
    }
}
