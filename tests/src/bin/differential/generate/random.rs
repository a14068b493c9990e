//! SplitMix64, which keeps a seed's meaning independent of any library's version.

pub struct Random(pub u64);

impl Random {
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit as u64) as usize
    }

    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of those that are wanted, if there is any.
    pub fn find<T: Clone>(&mut self, choices: &[T], wanted: impl Fn(&T) -> bool) -> Option<T> {
        let choices: Vec<_> = choices.iter().filter(|choice| wanted(choice)).collect();
        (!choices.is_empty()).then(|| self.pick(&choices).clone())
    }

    /// Small, at the edge of some width, or anything.
    pub fn integer(&mut self) -> u64 {
        match self.below(4) {
            0 | 1 => self.bits() % 9,
            2 => self
                .pick(&[0u64, 0, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 63])
                .wrapping_sub(self.bits() % 3),
            _ => self.bits(),
        }
    }

    /// Mostly moderate, with ties, signed zeros, subnormals and the limits of the integers.
    pub fn real(&mut self) -> f64 {
        let magnitude = match self.below(8) {
            0 => self.pick(&[0.0, 1e-40, 1e-310, 6e-8, 65504.0, 2147483648.0, 4294967296.0, 1e19, 3e38]),
            1..=3 => self.below(20) as f64 / 2.0,
            _ => self.below(1 << 30) as f64 / 1e7,
        };
        if self.percent(30) { -magnitude } else { magnitude }
    }
}
