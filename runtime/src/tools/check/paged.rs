//! An endless array that takes memory only where it has been written to.

const PAGE: usize = 256;
/// Pages to a chapter. With one level less, the index to a far element of a large buffer would take megabytes.
const CHAPTER: usize = 512;

type Chapter<T> = [Option<Box<[T; PAGE]>>; CHAPTER];

#[derive(Default)]
pub(super) struct Paged<T>(Vec<Option<Box<Chapter<T>>>>);

impl<T: Copy + Default> Paged<T> {
    #[inline(always)]
    pub fn get(&self, index: usize) -> T {
        self.find(index).unwrap_or_default()
    }

    /// `None` if nothing near it has been written to.
    #[inline(always)]
    pub fn find(&self, index: usize) -> Option<T> {
        let chapter = self.0.get(index / PAGE / CHAPTER)?.as_deref()?;
        Some(chapter[index / PAGE % CHAPTER].as_deref()?[index % PAGE])
    }

    #[inline(always)]
    pub fn get_mut(&mut self, index: usize) -> &mut T {
        let number = index / PAGE / CHAPTER;
        if number >= self.0.len() {
            self.grow(number + 1);
        }
        let chapter = self.0[number].get_or_insert_with(blank);
        &mut chapter[index / PAGE % CHAPTER].get_or_insert_with(blank)[index % PAGE]
    }

    #[cold]
    fn grow(&mut self, chapters: usize) {
        self.0.resize(chapters, None);
    }

    /// In ascending order, and with at least the elements that have been written to.
    pub fn iter(&self) -> impl Iterator<Item = (usize, T)> {
        let pages = present(&self.0, 0).flat_map(|(number, chapter)| present(chapter, number * CHAPTER));
        pages.flat_map(|(number, page)| (number * PAGE..).zip(page.iter().copied()))
    }
}

#[cold]
#[inline(never)]
fn blank<T: Default, const LENGTH: usize>() -> Box<[T; LENGTH]> {
    Box::new(std::array::from_fn(|_| T::default()))
}

fn present<T>(slots: &[Option<Box<T>>], first: usize) -> impl Iterator<Item = (usize, &T)> {
    (first..).zip(slots).filter_map(|(number, slot)| Some((number, slot.as_deref()?)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn far_elements_are_found_again_in_order() {
        let (mut paged, indices) = (Paged::default(), [3, PAGE, PAGE * CHAPTER - 1, PAGE * CHAPTER + 1, 1 << 30]);
        indices.iter().rev().for_each(|&index| *paged.get_mut(index) = index);
        assert_eq!(indices.map(|index| paged.get(index)), indices);
        assert_eq!(Vec::from_iter(paged.iter().filter(|&(_, value)| value != 0)), indices.map(|index| (index, index)));
        assert_eq!(paged.iter().count(), indices.len() * PAGE);
    }
}
