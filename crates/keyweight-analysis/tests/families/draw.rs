//! Keys drawn from templates such as `user:<int>:<follows|settings>`.

use std::collections::BTreeMap;

use keyweight_analysis::name;

const LOWER: &str = "abcdefghijklmnopqrstuvwxyz";

/// SplitMix64, so that a seed gives the same keys for ever.
pub struct Draw(pub u64);

impl Draw {
    pub fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let bits = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((bits ^ bits >> 31) % limit as u64) as usize
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|index| items.swap(index, self.below(index + 1)));
    }

    fn text(&mut self, alphabet: &str, length: usize) -> String {
        (0..length).map(|_| char::from(alphabet.as_bytes()[self.below(alphabet.len())])).collect()
    }

    /// Every word has `qz` in it, which no template has.
    fn word(&mut self) -> String {
        let length = 2 + self.below(6);
        format!("{}qz{}", self.text(LOWER, length), self.text(LOWER, 2))
    }

    fn joined(&mut self, count: usize, joint: &str, mut part: impl FnMut(&mut Self, usize) -> String) -> String {
        (0..count).map(|index| part(self, index)).collect::<Vec<_>>().join(joint)
    }

    fn identifier(&mut self, kind: &str) -> Vec<u8> {
        let (hex, mixed) = ("0123456789abcdef", format!("{LOWER}{}0123456789", LOWER.to_uppercase()));
        let (kind, length) = kind.split_at(kind.find(|c: char| c.is_ascii_digit()).unwrap_or(kind.len()));
        let (length, choice) = (length.parse().unwrap_or(0), self.below(6));
        match kind {
            // A few tenants own much of the data.
            "name" | "slug" if self.below(10) < 3 => ["acqzme", "globqzex", "iniqztech"][choice / 2].into(),
            "name" if choice == 0 => format!("{}{}", self.word(), self.below(99)),
            "name" => self.joined(1 + choice / 4, [".", "_"][choice % 2], |draw, _| draw.word()),
            "word" => self.word(),
            "slug" => self.joined(1 + choice / 2, "-", |draw, _| draw.word()),
            "int" => self.below(10usize.pow(3 + choice as u32)).to_string(),
            "small" => self.below(99).to_string(),
            "uuid" => self.joined(5, "-", |draw, index| draw.text(hex, [8, 4, 4, 4, 12][index])),
            "date" => format!("202{}-{:02}-{:02}", choice, 1 + self.below(12), 1 + self.below(28)),
            "ipv" if length == 4 => self.joined(4, ".", |draw, _| draw.below(256).to_string()),
            "ipv" => format!("2001:db8:{}", self.joined(6, ":", |draw, _| format!("{:x}", draw.below(65536)))),
            "email" => format!("{}@{}.test", self.joined(1 + choice / 3, ".", |draw, _| draw.word()), self.word()),
            "jwt" => format!("eyJ{}", self.joined(3, ".", |draw, _| draw.text(&(mixed.clone() + "-_"), 40 + choice))),
            "hex" => self.text(hex, length),
            "lower" => self.text(&format!("{LOWER}0123456789"), length),
            "mixed" => self.text(&mixed, length),
            "url" => self.text(&(mixed + "-_"), length),
            "base" => self.text(&(mixed + "+/"), length),
            "raw" => return (0..length).map(|_| self.below(256) as u8).collect(),
            _ => panic!("unknown identifier {kind}"),
        }
        .into()
    }

    pub fn key(&mut self, family: &str) -> Vec<u8> {
        let part = |(index, part): (usize, &str)| match index % 2 {
            0 => name::unescape(part.as_bytes()).unwrap(),
            _ => self.identifier(part),
        };
        family.split(['<', '>']).enumerate().flat_map(part).collect()
    }

    /// Distinct keys in random order, each with its family. A family has between `size` and four times as many.
    pub fn keys(&mut self, templates: &str, size: usize) -> Vec<(Vec<u8>, String)> {
        let mut keys = BTreeMap::new();
        for family in templates.lines().filter(|line| !line.starts_with('#')).flat_map(families) {
            (0..size + self.below(3 * size)).for_each(|_| _ = keys.insert(self.key(&family), family.clone()));
        }
        let mut keys: Vec<_> = keys.into_iter().collect();
        self.shuffle(&mut keys);
        keys
    }
}

fn families(template: &str) -> Vec<String> {
    let Some(bar) = template.find('|') else { return vec![template.into()] };
    let (open, close) = (template[..bar].rfind('<').unwrap(), bar + template[bar..].find('>').unwrap());
    let choose = |choice| families(&format!("{}{choice}{}", &template[..open], &template[close + 1..]));
    template[open + 1..close].split('|').flat_map(choose).collect()
}
