//! Building vectors, arrays and structures, and taking them apart.

use ferrocl_ir::{Condition, Value};

use super::memory::Manner;
use super::{Body, Operand, Target};
use crate::error::{Result, ensure};
use crate::types::{Kind, Type};

impl Body<'_, '_> {
    pub(super) fn construct(&mut self, Target { ty, .. }: &Target) -> Result<Value> {
        let mut members = Vec::new();
        while !self.operands.is_empty() {
            members.push(self.operand()?);
        }
        if let Kind::Vector(element) = &ty.kind {
            ensure!(members.iter().all(|part| part.ty.ir.lane() == element.ir), "the components differ in type");
            let lanes: Vec<Value> = members.iter().flat_map(|part| self.lanes(part.value)).collect();
            ensure!(lanes.len() == ty.ir.lanes.into(), "the type has {} components, not {}", ty.ir.lanes, lanes.len());
            return Ok(self.builder.build(&lanes));
        }
        self.aggregate(ty, &members)
    }

    pub(super) fn aggregate(&mut self, ty: &Type, members: &[Operand]) -> Result<Value> {
        let (count, whole) = (ty.member_count()?, self.temporary(ty)?);
        ensure!(members.len() as u64 == count, "the type has {count} members, not {}", members.len());
        for (index, member) in (0..).zip(members) {
            let (wanted, address) = self.member(ty, whole, &[index])?;
            wanted.accept(&member.ty)?;
            self.write(address, member, Manner::UNALIGNED)?;
        }
        Ok(whole)
    }

    /// The type and the address of a part of an array or a structure.
    fn member(&mut self, ty: &Type, whole: Value, path: &[u32]) -> Result<(Type, Value)> {
        let descend = |(ty, start): (Type, u64), &index: &u32| ty.member(index.into()).map(|(ty, at)| (ty, start + at));
        let (ty, offset) = path.iter().try_fold((ty.clone(), 0), descend)?;
        Ok((ty, self.builder.offset(whole, offset as i64)))
    }

    pub(super) fn extract(&mut self, target: &Target) -> Result<Value> {
        let (whole, path) = (self.operand()?, self.operands.rest());
        if !whole.ty.is_aggregate() {
            return Ok(self.builder.extract(whole.value, lane(&whole.ty, path)?));
        }
        let (ty, address) = self.member(&whole.ty, whole.value, path)?;
        target.ty.accept(&ty)?;
        if ty.is_aggregate() { Ok(address) } else { self.read(&ty, address, Manner::UNALIGNED) }
    }

    pub(super) fn insert(&mut self, Target { ty, .. }: &Target) -> Result<Value> {
        let (part, whole, path) = (self.operand()?, self.value_of(ty)?, self.operands.rest());
        if !ty.is_aggregate() {
            return Ok(self.builder.insert(whole, lane(ty, path)?, part.value));
        }
        let copy = self.copy_of(ty, whole)?;
        let (wanted, address) = self.member(ty, copy, path)?;
        wanted.accept(&part.ty)?;
        self.write(address, &part, Manner::UNALIGNED).map(|()| copy)
    }

    pub(super) fn extract_dynamic(&mut self, _: &Target) -> Result<Value> {
        let (vector, index) = (self.value()?, self.integer()?);
        let lanes = self.lanes(vector);
        Ok((1..).zip(&lanes[1..]).fold(lanes[0], |otherwise, (number, &lane)| {
            let is_chosen = self.builder.compare_with(Condition::Eq, index, number);
            self.builder.select(is_chosen, lane, otherwise)
        }))
    }

    pub(super) fn insert_dynamic(&mut self, _: &Target) -> Result<Value> {
        let (vector, component, index) = (self.value()?, self.value()?, self.integer()?);
        let mut lanes = self.lanes(vector);
        for (number, lane) in (0..).zip(&mut lanes) {
            let is_chosen = self.builder.compare_with(Condition::Eq, index, number);
            *lane = self.builder.select(is_chosen, component, *lane);
        }
        Ok(self.builder.build(&lanes))
    }

    pub(super) fn shuffle(&mut self, target: &Target) -> Result<Value> {
        const UNDEFINED: u32 = u32::MAX;
        let (x, y, indices) = (self.value()?, self.value()?, self.operands.rest());
        let [x_lanes, y_lanes] = [x, y].map(|vector| self.builder.ty(vector).lanes);
        let count = target.ty.ir.lanes;
        ensure!(indices.len() == count.into(), "the type has {count} components, not {}", indices.len());
        let is_valid = |&index: &u32| index == UNDEFINED || index < (x_lanes + y_lanes).into();
        ensure!(indices.iter().all(is_valid), "a component does not exist");
        let indices: Vec<u16> =
            indices.iter().map(|&index| if index == UNDEFINED { 0 } else { index as u16 }).collect();

        let is_splat = indices.iter().all(|&index| index == indices[0]);
        if x_lanes == y_lanes && !is_splat {
            return Ok(self.builder.shuffle(x, y, &indices));
        }
        let mut pick = |&index: &u16| match index.checked_sub(x_lanes) {
            Some(index) => self.builder.extract(y, index),
            None => self.builder.extract(x, index),
        };
        if is_splat {
            let lane = pick(&indices[0]);
            return Ok(self.builder.splat(lane, count));
        }
        let lanes: Vec<Value> = indices.iter().map(pick).collect();
        Ok(self.builder.build(&lanes))
    }

    pub(super) fn select(&mut self, Target { ty, .. }: &Target) -> Result<Value> {
        let (condition, if_true, if_false) = (self.boolean()?, self.value_of(ty)?, self.value_of(ty)?);
        Ok(self.builder.select(condition, if_true, if_false))
    }

    pub(super) fn copy_logical(&mut self, Target { ty, .. }: &Target) -> Result<Value> {
        let (source, copy) = (self.operand()?, self.temporary(ty)?);
        ensure!(source.ty.is_aggregate() && ty.is_aggregate(), "the types must be arrays or structures");
        self.copy_members(&Operand { value: copy, ty: ty.clone() }, &source).map(|()| copy)
    }

    /// Both operands are addresses, each with the type of what is there.
    fn copy_members(&mut self, to: &Operand, from: &Operand) -> Result<()> {
        let mismatch = || format!("the types %{} and %{} do not match", to.ty.id, from.ty.id);
        if !to.ty.has_packing && !from.ty.has_packing {
            ensure!(to.ty.size()? == from.ty.size()?, "{}", mismatch());
            self.copy(to.value, from.value, to.ty.size()?);
            return self.charge();
        }
        let count = to.ty.member_count()?;
        ensure!(count == from.ty.member_count()?, "{}", mismatch());
        self.unit.instructions.spend(count)?;
        for index in 0..count as u32 {
            let [to, from] = [to, from].map(|whole| self.member(&whole.ty, whole.value, &[index]));
            let [to, from] = [to?, from?].map(|(ty, value)| Operand { value, ty });
            self.copy_members(&to, &from)?;
        }
        Ok(())
    }
}

fn lane(vector: &Type, path: &[u32]) -> Result<u16> {
    ensure!(path.len() == 1, "a vector takes one index");
    vector.member(path[0].into()).map(|_| path[0] as u16)
}
