//! Splitting an option string into words.
//!
//! Applications write options both for a shell's rules and as plain C, so quotes group and backslashes protect as in a
//! shell, except where they are clearly C's or part of a name: `-D X='1'`, `-DX=\"a\n\"`, `-I /o'brien`.
//! Where backslashes separate folders, those in the value of `-I` protect nothing.

/// Gives nothing if the text ends inside double quotes or after a backslash.
pub fn split(text: &str) -> Option<Vec<String>> {
    split_for(text, std::path::is_separator('\\'))
}

fn split_for(text: &str, backslash_separates: bool) -> Option<Vec<String>> {
    let (mut words, mut scanner) = (Vec::new(), Scanner { text, offset: 0, keeps_backslashes: false });
    while scanner.skip_to_word() {
        let is_folder = words.last().is_some_and(|word| word == "-I") || scanner.rest().starts_with("-I");
        scanner.keeps_backslashes = backslash_separates && is_folder;
        let follows_define = words.last().is_some_and(|word| word == "-D");
        words.push(scanner.word(follows_define)?);
    }
    Some(words)
}

/// Text that both [`split`] and a POSIX shell read as these words.
pub fn join(words: &[String]) -> String {
    let quote = |word: &String| format!("\"{}\"", word.replace('\\', r"\\").replace('"', r#"\""#));
    Vec::from_iter(words.iter().map(quote)).join(" ")
}

struct Scanner<'a> {
    text: &'a str,
    offset: usize,
    keeps_backslashes: bool,
}

impl<'a> Scanner<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let taken = &self.rest()[..bytes];
        self.offset += bytes;
        taken
    }

    fn next(&mut self) -> Option<char> {
        self.rest().chars().next().inspect(|character| self.offset += character.len_utf8())
    }

    fn skip_line_joint(&mut self) -> bool {
        let joint = ["\\\n", "\\\r\n"].into_iter().find(|joint| self.rest().starts_with(joint));
        joint.map(|joint| self.take(joint.len())).is_some()
    }

    /// Passes over white space and comments, and says whether a word follows.
    fn skip_to_word(&mut self) -> bool {
        loop {
            self.offset = self.text.len() - self.rest().trim_ascii_start().len();
            if self.rest().starts_with('#') {
                self.offset += self.rest().find('\n').unwrap_or(self.rest().len());
            } else if !self.skip_line_joint() {
                return !self.rest().is_empty();
            }
        }
    }

    fn word(&mut self, follows_define: bool) -> Option<String> {
        let mut word = String::new();
        // Between one `\"` and the next, the word holds a string of C.
        let mut in_string = false;
        loop {
            if self.skip_line_joint() {
                continue;
            }
            let previous = self.text[..self.offset].chars().next_back();
            match self.next() {
                None => return Some(word),
                Some(space) if space.is_ascii_whitespace() => return Some(word),
                Some('"') => self.double_quoted(&mut word)?,
                Some('\\') if !self.keeps_backslashes => {
                    let protected = self.next()?;
                    in_string ^= protected == '"';
                    word.extend(protected.is_alphanumeric().then_some('\\'));
                    word.push(protected);
                }
                Some('\'') => {
                    let in_value = (follows_define || word.starts_with("-D")) && word.contains('=');
                    self.after_apostrophe(&mut word, previous, in_value, in_string);
                }
                Some(character) => word.push(character),
            }
        }
    }

    fn double_quoted(&mut self, word: &mut String) -> Option<()> {
        loop {
            if self.skip_line_joint() {
                continue;
            }
            match self.next()? {
                '"' => return Some(()),
                '\\' if !self.keeps_backslashes && self.rest().starts_with(['"', '\\', '$', '`']) => {
                    word.push(self.next()?)
                }
                character => word.push(character),
            }
        }
    }

    /// An apostrophe begins a character constant, or opens quotes, or else is a letter.
    fn after_apostrophe(&mut self, word: &mut String, previous: Option<char>, in_value: bool, in_string: bool) {
        // Quotes that touch other quotes are a shell's way to write one within the other: `'X='\''a'\'`.
        let touches_quote = matches!(previous, Some('\'' | '"'));
        let constant = character_constant_length(self.rest());
        if let Some(length) = constant.filter(|_| in_value && !touches_quote && !in_string) {
            word.push('\'');
            return word.push_str(self.take(length));
        }
        let is_within_name = previous.is_some_and(char::is_alphanumeric) && !matches!(&word[..], "-D" | "-U" | "-I");
        // Quotes may protect a string's spaces, but those that protect nothing belong to it.
        let groups = |&length: &usize| !in_string || self.rest()[..length].contains(char::is_whitespace);
        match quoted_length(self.rest()).filter(|_| !is_within_name).filter(groups) {
            Some(length) => {
                word.push_str(self.take(length));
                self.next();
            }
            None => word.push('\''),
        }
    }
}

/// The length of one character or escape sequence and the closing quote, if the text begins with those.
fn character_constant_length(text: &str) -> Option<usize> {
    let rest = match text.strip_prefix('\\') {
        Some(escape) if escape.starts_with(['x', 'u', 'U']) => {
            escape[1..].trim_start_matches(|digit: char| digit.is_ascii_hexdigit())
        }
        Some(escape) if escape.starts_with(|digit: char| digit.is_digit(8)) => {
            escape.trim_start_matches(|digit: char| digit.is_digit(8))
        }
        Some(escape) => escape.strip_prefix(|_| true)?,
        None => text.strip_prefix(|character| !matches!(character, '\'' | '\n'))?,
    };
    Some(text.len() - rest.strip_prefix('\'')?.len())
}

/// Where the closing quote is. An apostrophe that a letter or a digit follows closes nothing.
fn quoted_length(text: &str) -> Option<usize> {
    text.match_indices('\'').map(|(index, _)| index).find(|index| !text[index + 1..].starts_with(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_c_or_a_name_stays_as_it_is() {
        for text in [
            "-D X='1'",
            r#"-DA='a' -DB='\n' -DC='\\' -DD='\'' -DE='"' -DF='\x41' -DG='\101' -DH='\0'"#,
            "-DX=('a'+1)*'b' -DF(c)=c=='='",
            "-I /o'brien -DX='a' -I /d'arcy",
            "-I /boys' -I /girls' -I 'tis",
            r"-I C:\kernels\2d",
        ] {
            assert_eq!(split(text).unwrap(), Vec::from_iter(text.split(' ')));
        }
    }

    #[test]
    fn quotes_group_and_backslashes_protect() {
        for (text, word) in [
            ("-DX=' '", "-DX=' '"),
            (r#"-DX=\"a\n\""#, r#"-DX="a\n""#),
            (r#"-DX=\"a\\n\""#, r#"-DX="a\n""#),
            (r#"-DX=\"'ab'\""#, r#"-DX="'ab'""#),
            (r#"-DX=\"'a b'\""#, r#"-DX="a b""#),
            (r#"-DX="\"a\n\"""#, r#"-DX="a\n""#),
            (r#"-D'X="text"'"#, r#"-DX="text""#),
            ("-DX='1 + 2'", "-DX=1 + 2"),
            ("-DT='int'", "-DT=int"),
            ("-D'X'", "-DX"),
            (r"-DX=\'a\'", "-DX='a'"),
            (r"'-DX='\''a'\'", "-DX='a'"),
            (r#"'-DX='"'"'a'"'"''"#, "-DX='a'"),
            ("-I'/o'brien and sons'/a", "-I/o'brien and sons/a"),
            ("\\\r\n -Ia\\\nb # -w\r\n", "-Iab"),
        ] {
            assert_eq!(split(text).unwrap(), [word], "{text}");
        }
    }

    #[test]
    fn a_folder_of_windows_keeps_every_backslash() {
        let text = r#"-I ..\..\_a\ -I\\server\share -I "C:\Program Files\$b\" -DX=\"c\""#;
        let words = ["-I", r"..\..\_a\", r"-I\\server\share", "-I", r"C:\Program Files\$b\", r#"-DX="c""#];
        assert_eq!(split_for(text, true).unwrap(), words);
    }

    #[test]
    fn joined_words_come_back_by_either_rule() {
        let mut values = vec![String::new()];
        for _ in 0..5 {
            let longer = |value: &String| "a'\"\\ $^".chars().map(|last| format!("{value}{last}")).collect::<Vec<_>>();
            values = values.iter().flat_map(longer).collect();
            for value in &values {
                let words = [format!("-DX={value}"), "-I".into(), value.clone()];
                let text = join(&words);
                assert_eq!(split_for(&text, false).unwrap(), words, "{text}");
                assert_eq!(shlex::split(&text).unwrap(), words, "{text}");
            }
        }
    }
}
