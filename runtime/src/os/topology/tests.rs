//! Each file of `layouts/` describes a machine: its nodes, L3 caches and cores, as Linux lists their processors.

use std::fs;

use tempfile::TempDir;

use super::AffinityDomain::{L1, L2, L3, L4, Numa};
use super::linux::parse_list;
use super::*;

const CACHES_WITHIN_NODES: &str = include_str!("layouts/caches_within_nodes.txt");
const NODES_WITHIN_CACHES: &str = include_str!("layouts/nodes_within_caches.txt");
const HIGH_NUMBERS: &str = include_str!("layouts/high_numbers.txt");

struct Machine {
    description: &'static str,
    folder: TempDir,
}

impl Machine {
    /// Writes the files that Linux would have.
    fn new(description: &'static str) -> Self {
        let machine = Self { description, folder: tempfile::tempdir().unwrap() };
        let write = |name: String, text: &str| {
            let path = machine.folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text.replace("none", "") + "\n").unwrap();
        };
        for (node, list) in machine.lists("node").enumerate() {
            write(format!("node/node{node}/cpulist"), list);
            write("node/online".into(), &format!("0-{node}"));
        }
        for (index, (level, kind)) in [("1", "core"), ("1", "core"), ("2", "core"), ("3", "L3")].iter().enumerate() {
            for (list, id) in
                machine.lists(kind).flat_map(|list| parse_list(list).into_iter().map(move |id| (list, id)))
            {
                write(format!("cpu/cpu{id}/cache/index{index}/level"), level);
                write(format!("cpu/cpu{id}/cache/index{index}/shared_cpu_list"), list);
            }
        }
        machine
    }

    fn system(&self) -> System {
        System(self.folder.path().into())
    }

    fn lists(&self, kind: &str) -> impl Iterator<Item = &'static str> {
        self.description.lines().filter_map(move |line| line.strip_prefix(kind)).flat_map(str::split_whitespace)
    }

    fn sets(&self, kind: &str) -> Vec<Processors> {
        sorted(self.lists(kind).map(set).filter(|set| !set.is_empty()))
    }

    fn processors(&self) -> Processors {
        self.sets("node").into_iter().flatten().collect()
    }

    fn units(&self, allowed: &Processors, count: usize) -> Vec<Unit> {
        let mut layout = self.system().nodes(allowed);
        self.system().add_caches(&mut layout);
        layout.units(count)
    }
}

fn set(list: &str) -> Processors {
    parse_list(list).into_iter().collect()
}

fn sorted(sets: impl Iterator<Item = Processors>) -> Vec<Processors> {
    let mut sets = Vec::from_iter(sets);
    sets.sort();
    sets
}

fn processors_of(units: &[Unit]) -> Processors {
    units.iter().flat_map(|unit| unit.processors.clone()).collect()
}

/// The processors of each run of units that share a domain.
fn runs(units: &[Unit], kind: AffinityDomain) -> Vec<Processors> {
    sorted(units.chunk_by(|one, other| one.domain(kind) == other.domain(kind)).map(processors_of))
}

#[test]
fn the_units_of_each_domain_are_neighbours() {
    for machine in [CACHES_WITHIN_NODES, NODES_WITHIN_CACHES, HIGH_NUMBERS].map(Machine::new) {
        let all = machine.processors();
        // A unit for each core, for each processor, and three for each processor.
        for units in [all.len() / 2, all.len(), 3 * all.len()].map(|count| machine.units(&all, count)) {
            for (kind, name) in [(Numa, "node"), (L3, "L3"), (L2, "core"), (L1, "core")] {
                assert_eq!(runs(&units, kind), machine.sets(name), "{kind:?} of {}", machine.description);
            }
            assert!(units.iter().all(|unit| unit.domain(L4).is_none()));
        }
    }
}

#[test]
fn units_keep_to_the_processors_that_the_process_has() {
    let units = Machine::new(CACHES_WITHIN_NODES).units(&set("14-17,46"), 5);
    assert_eq!(runs(&units, Numa), [set("14-15,46"), set("16-17")]);
    assert_eq!(processors_of(&units[..2]), set("14,46"));
}

#[test]
fn a_unit_of_many_processors_lies_in_one_node_and_in_no_smaller_domain() {
    let machine = Machine::new(CACHES_WITHIN_NODES);
    let units = machine.units(&machine.processors(), 3);
    assert_eq!(Vec::from_iter(units.iter().map(|unit| unit.domain(Numa))), [Some(0), Some(0), Some(16)]);
    assert!(units.iter().all(|unit| unit.domain(L3).is_none()));
    assert!(units[0].processors.is_disjoint(&units[1].processors) && units[1].processors.is_subset(&set("0-15,32-47")));
}

#[test]
fn threads_keep_to_their_nodes_if_the_device_has_the_whole_machine() {
    let machine = Machine::new(CACHES_WITHIN_NODES);
    let homes = |count| homes_among(&machine.system(), machine.processors(), count);
    let nodes = machine.sets("node").into_iter().flat_map(|node| std::iter::repeat_n(Home::new(node), 32));
    assert_eq!(homes(64), Vec::from_iter(nodes));
    assert_eq!(homes(8), [(); 8].map(|()| Home::new(machine.processors())));
}

#[test]
fn the_threads_of_a_partition_keep_to_its_processors_and_their_nodes() {
    let machine = Machine::new(CACHES_WITHIN_NODES);
    let homes = homes_of(&machine.units(&machine.processors(), 64)[30..34]);
    assert_eq!(homes, ["15,47", "15,47", "16,48", "16,48"].map(|list| Home::new(set(list))));
}

#[test]
fn a_system_that_says_nothing_still_has_units() {
    let machine = Machine::new("");
    let units = machine.units(&set("0-3"), 2);
    assert_eq!(Vec::from_iter(units.chunks(1).map(processors_of)), [set("0-1"), set("2-3")]);
    assert!(AffinityDomain::ALL.into_iter().all(|kind| units[0].domain(kind).is_none()));
    assert_eq!(homes_among(&machine.system(), Processors::new(), 2), vec![Home::default(); 2]);
}
