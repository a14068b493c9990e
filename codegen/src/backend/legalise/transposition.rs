//! Takes a shuffle between structures and their fields apart into steps that go by twos.
//!
//! Each register of a step then needs just two of the step before, and the shuffles for a structure's fields share steps.
//! AVX2 shuffles cheaply only within each half of a register, its *chunks*. There one step moves whole chunks, so that
//! the others need not cross them.

/// Each lane's source among those of the step before.
type Step = Vec<u16>;

#[derive(Clone, Copy)]
pub struct Transposition {
    /// The lanes of the result.
    length: u16,
    /// A power of two, and at least 4.
    fields: u16,
    /// The one field that is picked out. Without it, all are put together.
    picked: Option<u16>,
}

impl Transposition {
    /// The operands have `available` lanes in all.
    pub fn of(lanes: &[u16], register_lanes: u16, available: usize) -> Option<Self> {
        let length = Some(lanes.len() as u16).filter(|length| length.is_multiple_of(register_lanes))?;
        let follows =
            |rule: &dyn Fn(usize) -> usize| lanes.iter().enumerate().all(|(at, &lane)| rule(at) == lane.into());
        let suits = |fields: u16| fields >= 4 && fields.is_power_of_two();
        let (first, stride) = (lanes[0], lanes[1].wrapping_sub(lanes[0]));
        if suits(stride)
            && first < stride
            && usize::from(stride) * lanes.len() <= available
            && follows(&|at| usize::from(first) + at * usize::from(stride))
        {
            return Some(Self { length, fields: stride, picked: Some(first) });
        }
        let fields = length.checked_div(stride).filter(|&fields| stride > 1 && suits(fields))?;
        let source = |at| at % usize::from(fields) * usize::from(stride) + at / usize::from(fields);
        (fields * stride == length && follows(&source)).then_some(Self { length, fields, picked: None })
    }

    pub fn steps(self, register_lanes: u16, has_chunks: bool) -> Vec<Step> {
        let (Self { length, fields, .. }, chunk) = (self, register_lanes / 2);
        match self.picked {
            Some(field) if has_chunks => self.pick_within_chunks(field, chunk),
            Some(field) => {
                let halve =
                    |step| (0..length * (fields >> (step + 1))).map(|at| 2 * at + (field >> step & 1)).collect();
                (0..fields.ilog2()).map(halve).collect()
            }
            None if has_chunks && (length / fields).is_multiple_of(register_lanes) => self.zip_within_chunks(chunk),
            None => vec![(0..length).map(|at| zipped(at, length)).collect(); fields.ilog2() as usize],
        }
    }

    fn pick_within_chunks(self, field: u16, chunk: u16) -> Vec<Step> {
        let Self { length, fields, .. } = self;
        let all = Bands { chunk, registers: fields };
        let halve = |step| {
            let [from, to] = [step, step + 1].map(|step| Bands { chunk, registers: fields >> step });
            let source = |(band, index)| from.lane(band, 2 * index + (field >> step & 1));
            (0..length * to.registers).map(|at| source(to.place(at))).collect()
        };
        let into_bands = (0..length * fields).map(|at| all.place(at)).map(|(band, index)| band * all.length() + index);
        [into_bands.collect()].into_iter().chain((0..fields.ilog2()).map(halve)).collect()
    }

    fn zip_within_chunks(self, chunk: u16) -> Vec<Step> {
        let Self { length, fields, .. } = self;
        let bands = Bands { chunk, registers: fields };
        let step = |source: &dyn Fn(u16, u16) -> u16| {
            Step::from_iter((0..length).map(|at| bands.place(at)).map(|(band, index)| source(band, index)))
        };
        let mut steps = vec![step(&|band, index| index / chunk * (length / fields) + band * chunk + index % chunk)];
        steps.resize(1 + fields.ilog2() as usize, step(&|band, index| bands.lane(band, zipped(index, bands.length()))));
        steps.push((0..length).map(|at| bands.lane(at / bands.length(), at % bands.length())).collect());
        steps
    }
}

/// Where a lane comes from when two halves are interleaved.
fn zipped(at: u16, length: u16) -> u16 {
    at % 2 * (length / 2) + at / 2
}

/// Sees each run of so many registers as two vectors: their low chunks, and their high ones.
#[derive(Clone, Copy)]
struct Bands {
    chunk: u16,
    registers: u16,
}

impl Bands {
    fn length(self) -> u16 {
        self.registers * self.chunk
    }

    /// A lane's band, and its index in that.
    fn place(self, lane: u16) -> (u16, u16) {
        let (register, side) = (lane / self.chunk / 2, lane / self.chunk % 2);
        (register / self.registers * 2 + side, register % self.registers * self.chunk + lane % self.chunk)
    }

    fn lane(self, band: u16, index: u16) -> u16 {
        let register = band / 2 * self.registers + index / self.chunk;
        (2 * register + band % 2) * self.chunk + index % self.chunk
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_steps_add_up_to_the_shuffle_and_only_one_crosses_chunks() {
        for (register, fields, items) in [(8, 4, 8), (8, 8, 8), (8, 4, 32), (4, 4, 4), (4, 16, 8)] {
            let all = fields * items;
            let picks = (0..fields).map(|field| Step::from_iter((field..all).step_by(fields.into())));
            for lanes in picks.chain([(0..all).map(|at| at % fields * items + at / fields).collect()]) {
                let steps =
                    |has_chunks| Transposition::of(&lanes, register, all.into()).unwrap().steps(register, has_chunks);
                let apply = |before: Step, step: Step| step.iter().map(|&at| before[usize::from(at)]).collect();
                for has_chunks in [false, true] {
                    assert_eq!(steps(has_chunks).into_iter().fold((0..all).collect(), apply), lanes);
                }
                let side = |lane: u16| lane / (register / 2) % 2;
                let crosses = |step: &&Step| step.iter().zip(0..).any(|(&from, at)| side(from) != side(at));
                assert_eq!(steps(true).iter().filter(crosses).count(), 1);
            }
        }
    }
}
