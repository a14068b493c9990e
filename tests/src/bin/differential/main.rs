//! Differential tests on generated programs: each tier against the interpreter, and the front end against C.

mod c_compiler;
mod case;
mod draft;
mod execute;
mod generate;
mod replay;
mod types;
mod worker;

use std::ffi::OsString;
use std::io;
use std::ops::Range;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use case::{Case, Outputs};
use clap::{Args, Parser, Subcommand};
use execute::Request;
use ferrocl::{Cpu, Planning, Tier};
use worker::{Reply, Worker};

/// A number of them that has no factor in common with that of the processors, so that every pair occurs.
const PLANS: &str =
    "auto,each,scalar,x4,x16,x64,y4,x4*2,y2*4,x2-interleaved,x8/0,x8/1,z2-interleaved,scalar-branchless,y8";

/// Runs generated programs, and prints each one that fails, shrunk.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    task: Task,
}

#[derive(Subcommand)]
enum Task {
    /// Compares each tier with the interpreter, on kernels whose results are determined by what they read
    Kernels {
        #[command(flatten)]
        campaign: Campaign,
        #[arg(long, value_delimiter = ',', default_value = "quick,vector,wide")]
        tiers: Vec<Tier>,
        /// The levels of processor, which the seeds take in turn
        #[arg(long, value_delimiter = ',', default_value = "baseline,avx2,avx512,native")]
        cpus: Vec<Cpu>,
        /// The plans, which the seeds also take in turn
        #[arg(long, value_delimiter = ',', default_value = PLANS)]
        plans: Vec<Planning>,
        /// A command that starts another system's build of this program, which then runs all but the interpreter
        #[arg(last = true)]
        port: Vec<OsString>,
    },
    /// Compares the interpreter with the host's C compiler, on scalar functions
    Functions(Campaign),
    /// Prints a seed's kernel and its launch
    Show { seed: u64 },
    #[command(hide = true)]
    Worker,
}

#[derive(Args)]
struct Campaign {
    /// One seed, or FIRST..END
    #[arg(value_parser = parse_seeds)]
    seeds: Range<u64>,
    /// Stops after this many failures
    #[arg(long, default_value_t = 3)]
    failures: usize,
    /// The seconds after which a run counts as hung
    #[arg(long, default_value_t = 20)]
    timeout: u64,
    /// The most seconds spent on shrinking one failure
    #[arg(long, default_value_t = 60)]
    shrink: u64,
}

fn parse_seeds(text: &str) -> Result<Range<u64>, std::num::ParseIntError> {
    match text.split_once("..") {
        Some((first, end)) => Ok(first.parse()?..end.parse()?),
        None => text.parse().map(|seed: u64| seed..seed.saturating_add(1)),
    }
}

struct Failure {
    tier: Tier,
    /// Whether there were results, but wrong ones.
    is_wrong: bool,
    cause: String,
}

impl Failure {
    fn of(tier: Tier, case: &Case, expected: &Outputs, reply: Reply) -> Option<Self> {
        match reply {
            Ok(found) => case.difference(expected, &found).map(|cause| Self { tier, is_wrong: true, cause }),
            Err(cause) => Some(Self { tier, is_wrong: false, cause }),
        }
    }

    /// Whether a smaller program still shows this fault. Names and numbers in a message change as it shrinks.
    fn resembles(&self, other: &Self) -> bool {
        let gist = |cause: &str| cause.lines().next().unwrap_or_default().replace(|c: char| c.is_ascii_digit(), "");
        (self.tier, self.is_wrong) == (other.tier, other.is_wrong)
            && (self.is_wrong || gist(&self.cause) == gist(&other.cause))
    }
}

struct Tester<'a> {
    campaign: &'a Campaign,
    worker: Worker,
    port: Option<Worker>,
    plan: Planning,
    passed: usize,
    failed: usize,
}

impl<'a> Tester<'a> {
    /// How many functions go into one call of the C compiler.
    const BATCH: u64 = 100;

    fn new(campaign: &'a Campaign, port: &[OsString]) -> io::Result<Self> {
        let start = |program| Worker::start(program, Duration::from_secs(campaign.timeout));
        Ok(Self {
            campaign,
            worker: start(&[])?,
            port: (!port.is_empty()).then(|| start(port)).transpose()?,
            plan: Planning::default(),
            passed: 0,
            failed: 0,
        })
    }

    fn is_done(&self) -> bool {
        self.failed >= self.campaign.failures.max(1)
    }

    fn run(&mut self, case: &Case, source: &str, tier: Tier, cpu: Cpu) -> io::Result<Reply> {
        let (launch, arguments) = (case.launch.clone(), case.arguments.clone());
        let worker = self.port.as_mut().filter(|_| tier != Tier::Interpret).unwrap_or(&mut self.worker);
        worker.run(&Request {
            source: source.into(),
            options: case.options.clone(),
            launch,
            arguments,
            tier: tier.to_string(),
            cpu: cpu.to_string(),
            plan: if tier == Tier::Interpret { Planning::default() } else { self.plan }.to_string(),
        })
    }

    fn compare_tiers(&mut self, case: &Case, source: &str, tiers: &[Tier], cpu: Cpu) -> io::Result<Option<Failure>> {
        let mut reference = match self.run(case, source, Tier::Interpret, cpu)? {
            Ok(outputs) => outputs,
            Err(cause) => return Ok(Some(Failure { tier: Tier::Interpret, is_wrong: false, cause })),
        };
        for &tier in tiers.iter().filter(|&&tier| tier != Tier::Interpret) {
            let reply = self.run(case, source, tier, cpu)?;
            if let (Some(log), Ok(found)) = (&case.log, &reply) {
                let readings = log.within(case, found);
                if let Some(cause) = log.contradiction(&case.launch, readings) {
                    return Ok(Some(Failure { tier, is_wrong: true, cause }));
                }
                if readings != log.within(case, &reference) {
                    match self.run(&log.replay(case, readings), source, Tier::Interpret, cpu)? {
                        Ok(outputs) => reference = outputs,
                        Err(cause) => return Ok(Some(Failure { tier, is_wrong: false, cause })),
                    }
                }
            }
            if let Some(failure) = Failure::of(tier, case, &reference, reply) {
                return Ok(Some(failure));
            }
        }
        Ok(None)
    }

    fn kernels(&mut self, tiers: &[Tier], cpus: &[Cpu], plans: &[Planning]) -> io::Result<()> {
        for seed in self.campaign.seeds.clone() {
            self.plan = plans[seed as usize % plans.len()];
            let (case, cpu) = (generate::kernel(seed), cpus[seed as usize % cpus.len()]);
            let failure = self.compare_tiers(&case, &draft::source(&case.draft), tiers, cpu)?;
            let retry = |this: &mut Self, source: &str, tier| this.compare_tiers(&case, source, &[tier], cpu);
            self.record(&format!("kernel {seed}, cpu {cpu}, plan {}", self.plan), &case, failure, retry);
            if self.is_done() {
                break;
            }
        }
        Ok(())
    }

    fn compare_with_c(&mut self, case: &Case, source: &str, expected: &Outputs) -> io::Result<Option<Failure>> {
        Ok(Failure::of(Tier::Interpret, case, expected, self.run(case, source, Tier::Interpret, Cpu::Native)?))
    }

    fn functions(&mut self) -> io::Result<()> {
        let seeds = &self.campaign.seeds;
        for first in seeds.clone().step_by(Self::BATCH as usize) {
            let seeds = first..seeds.end.min(first.saturating_add(Self::BATCH));
            let cases: Vec<_> = seeds.clone().map(generate::scalar_function).collect();
            let sources: Vec<_> = cases.iter().map(|case| draft::source(&case.draft)).collect();
            let batch: Vec<_> =
                seeds.zip(&cases).zip(&sources).map(|((seed, case), text)| (seed, case, &**text)).collect();
            let results = c_compiler::run(&batch)?.map_err(io::Error::other)?;
            for (&(seed, case, source), expected) in batch.iter().zip(&results) {
                let failure = self.compare_with_c(case, source, expected)?;
                self.record(&format!("function {seed}"), case, failure, |this, source, _| {
                    match c_compiler::run(&[(seed, case, source)])? {
                        Ok(results) => this.compare_with_c(case, source, &results[0]),
                        Err(_) => Ok(None),
                    }
                });
                if self.is_done() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    /// Counts a case. If it failed, shrinks and prints it.
    fn record(
        &mut self,
        title: &str,
        case: &Case,
        failure: Option<Failure>,
        mut retry: impl FnMut(&mut Self, &str, Tier) -> io::Result<Option<Failure>>,
    ) {
        let Some(mut failure) = failure else { return self.passed += 1 };
        self.failed += 1;
        let start = Instant::now();
        let source = draft::shrink(case.draft.clone(), |source| {
            let in_time = start.elapsed().as_secs() < self.campaign.shrink;
            let again = in_time.then(|| retry(self, source, failure.tier).ok()?).flatten();
            again.filter(|again| again.resembles(&failure)).map(|again| failure = again).is_some()
        });
        let heading = format!("{title}, tier {}: {}\n{case}", failure.tier, failure.cause);
        heading.lines().for_each(|line| println!("// {line}"));
        println!("{source}");
    }

    fn summary(&self) -> ExitCode {
        println!("// {} agree, {} failed", self.passed, self.failed);
        if self.failed == 0 && self.passed > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
    }
}

fn main() -> ExitCode {
    let outcome = match &Options::parse().task {
        Task::Kernels { campaign, tiers, cpus, plans, port } => Tester::new(campaign, port)
            .and_then(|mut tester| tester.kernels(tiers, cpus, plans).map(|()| tester.summary())),
        Task::Functions(campaign) => {
            Tester::new(campaign, &[]).and_then(|mut tester| tester.functions().map(|()| tester.summary()))
        }
        &Task::Show { seed } => {
            let case = generate::kernel(seed);
            print!("// {case}\n{}", draft::source(&case.draft));
            Ok(ExitCode::SUCCESS)
        }
        Task::Worker => worker::serve().map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|error| {
        eprintln!("error: {error}");
        ExitCode::FAILURE
    })
}
