//! What an initializer becomes: stores into a private object, or the bytes of one that is static.

use std::collections::BTreeMap;

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::{Qualified, Space, Type};
use ferrocl_ir::{self as ir, Op};
use smallvec::SmallVec;

use super::initializer::{Entry, Initializer};
use super::{Checker, Operand, Result};
use crate::program::{Action, GlobalId, Home, LocalId, NodeId};

/// A private array of constants is stored element by element up to this many, and else copied from a table.
const STORED_CONSTANTS: usize = 4;

impl Checker<'_> {
    /// The size of all entries. Those that overlap count several times.
    fn covered_bytes(&self, initializer: &Initializer) -> u64 {
        initializer.entries.iter().fold(0, |total, entry| total.saturating_add(self.types.size(entry.ty)))
    }

    /// The stores that initialize a private object.
    pub(super) fn initialize(&mut self, local: LocalId, ty: Qualified, initializer: &Initializer) -> Result<NodeId> {
        let address = self.address_of(Home::Local(local));
        let zero = |checker: &mut Self, address, ty| {
            checker.nodes.add(Action::Op(Op::Zero { bytes: checker.types.size(ty) }), &[address], ir::Type::VOID)
        };
        let mut stores = SmallVec::<[NodeId; 4]>::new();
        if initializer.is_unordered
            || self.covered_bytes(initializer) < self.types.size(ty.ty)
            || initializer.entries.is_empty()
        {
            stores.push(zero(self, address, ty.ty));
        }
        for entry in &initializer.entries {
            self.spend(0)?;
            let address = self.nodes.offset(address, entry.offset);
            stores.push(match entry.value {
                Some(node) => self.store(address, Operand { node, ty: entry.ty }, ty.qualifiers.is_volatile),
                None => zero(self, address, entry.ty),
            });
        }
        Ok(if let [only] = stores[..] { only } else { self.nodes.sequence(&stores) })
    }

    /// Makes a table in `constant` memory of a private object's initializer, if that is a long list of constants.
    pub(super) fn share_table(
        &mut self,
        name: &str,
        local: LocalId,
        ty: Type,
        initializer: &Initializer,
    ) -> Result<Option<GlobalId>> {
        let lanes = |entry: &Entry| entry.value.and_then(|value| self.nodes.as_lanes(value));
        let is_string = |entry: &Entry| matches!(entry.ty, Type::Array(_)) && entry.value.is_some();
        let is_known = |entry: &Entry| is_string(entry) || !entry.ty.is_aggregate() && lanes(entry).is_some();
        let is_zero = |entry: &Entry| lanes(entry).is_some_and(|lanes| lanes.iter().all(|&lane| lane == 0));
        let entries = &initializer.entries;
        let is_quicker_stored = entries.len() <= STORED_CONSTANTS && !entries.iter().any(is_string);
        if !matches!(ty, Type::Array(_)) || is_quicker_stored {
            return Ok(None);
        }
        // A table needs every value now, and zeros need no table.
        if !entries.iter().all(is_known) || entries.iter().all(is_zero) {
            return Ok(None);
        }
        let layout = self.local(local).layout;
        let table = self.add_global(name, Space::Constant, layout);
        self.define_data(table, initializer)?;
        Ok(Some(table))
    }

    pub(super) fn reserve_data(&mut self, bytes: u64) -> Result<()> {
        self.data_bytes = self.data_bytes.saturating_add(bytes);
        self.bound(Limit::CONSTANT_DATA, self.data_bytes)
    }

    /// Gives a variable in `constant` or `global` memory its bytes.
    pub(super) fn define_data(&mut self, id: GlobalId, initializer: &Initializer) -> Result<()> {
        self.reserve_data(initializer.end.max(self.covered_bytes(initializer)))?;
        let mut data = vec![0; initializer.end as usize];
        let mut pointers = BTreeMap::new();
        for &Entry { offset, ty, value } in &initializer.entries {
            let size = self.types.size(ty);
            let bytes = &mut data[offset as usize..][..size as usize];
            if initializer.is_unordered {
                bytes.fill(0);
                pointers.extract_if(offset.saturating_sub(7)..offset + size, |_, _| true).for_each(drop);
            }
            let Some(value) = value else { continue };
            match (&self.nodes[value].action, self.nodes.as_lanes(value)) {
                (_, Some(lanes)) if !ty.is_aggregate() => {
                    let lane_size = ty.element().map_or(size as usize, |element| element.size() as usize);
                    for (target, lane) in bytes.chunks_mut(lane_size).zip(lanes) {
                        target.copy_from_slice(&lane.to_le_bytes()[..lane_size]);
                    }
                }
                (&Action::Global(source, start), _)
                    if ty.is_aggregate() && self.data_at(source, start, size).is_some() =>
                {
                    let known = self.data_at(source, start, size).unwrap_or_default();
                    bytes[..known.len()].copy_from_slice(known);
                    let (start, all) = (start as u64, &self.globals[source.0 as usize].relocations);
                    let [first, end] = [start, start + size].map(|edge| all.partition_point(|one| one.offset < edge));
                    for pointer in all[first..end].iter().filter(|pointer| pointer.offset + 8 <= start + size) {
                        pointers.insert(pointer.offset - start + offset, (pointer.target, pointer.addend));
                    }
                    self.spend((end - first) as u64)?;
                }
                (&Action::Global(target, addend), _)
                    if ty.is_pointer() && self.globals[target.0 as usize].space != Space::Local =>
                {
                    pointers.insert(offset, (ir::GlobalId::from_u32(target.0), addend));
                }
                _ => return self.fail_at(self.nodes[value].at, "this initializer is not a compile-time constant"),
            }
        }
        let global = &mut self.globals[id.0 as usize];
        let relocation = |(offset, (target, addend))| ir::Relocation { offset, target, addend };
        (global.data, global.relocations) = (Some(data), pointers.into_iter().map(relocation).collect());
        Ok(())
    }

    /// Part of a defined variable that cannot change. Bytes that are missing at the end are zero.
    pub(super) fn data_at(&self, id: GlobalId, offset: i64, size: u64) -> Option<&[u8]> {
        let global = &self.globals[id.0 as usize];
        let start = u64::try_from(offset).ok().filter(|start| start + size <= global.bytes)?;
        let is_unchanging = global.space == Space::Constant || self.unchanging_variables.contains(&id);
        let data = global.data.as_deref().filter(|_| is_unchanging)?;
        Some(&data[data.len().min(start as usize)..data.len().min((start + size) as usize)])
    }
}
