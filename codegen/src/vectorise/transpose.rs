//! Converts between work-items' vectors, one after another as in memory, and a vector for each component.
//! Where components fill registers the legaliser picks the steps. Other even counts go by halving, since every vector
//! unit has those two shuffles.

use ferrocl_ir::{Builder, Type, Value};

use super::pack::Joined;
use super::widen::Widener;
use crate::target::Registers;

impl Widener<'_> {
    pub fn part(&mut self, whole: Value, count: u16) -> Vec<Value> {
        let components = deinterleave(&mut self.builder, whole, count, self.registers);
        self.transpositions.parted.extend((count > 1).then(|| (components[..].into(), whole)));
        components
    }

    pub fn join(&mut self, components: &[Value]) -> Value {
        let first = self.builder.function.values.len();
        let whole = interleave(&mut self.builder, components, self.registers);
        if components.len() > 1 && components.len().is_power_of_two() {
            let steps = first..self.builder.function.values.len();
            self.transpositions.joined.push(Joined { components: components.into(), whole, steps });
        }
        whole
    }
}

fn is_one_shuffle(component: Type, count: u16, registers: Registers) -> bool {
    count.is_power_of_two() && component.scalar.bits() >= 32 && component.bytes().is_multiple_of(registers.bytes)
}

fn deinterleave(builder: &mut Builder, all: Value, count: u16, registers: Registers) -> Vec<Value> {
    if count == 1 {
        return vec![all];
    }
    let (ty @ Type { lanes, .. }, is_even) = (builder.ty(all), count.is_multiple_of(2));
    let ways = if is_even && !is_one_shuffle(ty.with_lanes(lanes / count), count, registers) { 2 } else { count };
    let part = |first| {
        let picked = builder.shuffle(all, all, &(first..lanes).step_by(ways.into()).collect::<Vec<_>>());
        deinterleave(builder, picked, count / ways, registers)
    };
    let parts: Vec<Vec<Value>> = (0..ways).map(part).collect();
    (0..count).map(|component| parts[usize::from(component % ways)][usize::from(component / ways)]).collect()
}

pub fn interleave(builder: &mut Builder, components: &[Value], registers: Registers) -> Value {
    let (count, width) = (components.len() as u16, builder.ty(components[0]).lanes);
    if count == 1 {
        return components[0];
    }
    if !count.is_power_of_two() {
        let padded_count = count.next_power_of_two();
        let mut padded = components.to_vec();
        padded.resize(padded_count.into(), components[0]);
        let all = interleave(builder, &padded, registers);
        let wanted = (0..padded_count * width).filter(|index| index % padded_count < count);
        return builder.shuffle(all, all, &wanted.collect::<Vec<_>>());
    }
    if is_one_shuffle(builder.ty(components[0]), count, registers) {
        let (low, high) = components.split_at(components.len() / 2);
        let (low, high) = (concatenate(builder, low), concatenate(builder, high));
        return builder.shuffle(
            low,
            high,
            &Vec::from_iter((0..count * width).map(|at| at % count * width + at / count)),
        );
    }
    let [even, odd] = [0, 1].map(|first| {
        let half: Vec<Value> = components[first..].iter().step_by(2).copied().collect();
        interleave(builder, &half, registers)
    });
    let half = count / 2 * width;
    builder.shuffle(even, odd, &(0..half).flat_map(|lane| [lane, half + lane]).collect::<Vec<_>>())
}

/// Vectors of one type, of which there are a power of two, one after another.
pub fn concatenate(builder: &mut Builder, parts: &[Value]) -> Value {
    if let [only] = *parts {
        return only;
    }
    let (low, high) = parts.split_at(parts.len() / 2);
    let (low, high) = (concatenate(builder, low), concatenate(builder, high));
    builder.shuffle(low, high, &Vec::from_iter(0..2 * builder.ty(low).lanes))
}

/// Two or more consecutive lanes of a vector.
pub fn slice(builder: &mut Builder, vector: Value, first: u16, lanes: u16) -> Value {
    match builder.function.as_constant(vector) {
        Some(bits) => builder.constant(builder.ty(vector).with_lanes(lanes), bits),
        None => builder.shuffle(vector, vector, &Vec::from_iter(first..first + lanes)),
    }
}
