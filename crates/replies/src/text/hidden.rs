//! Which characters hide or reorder text.
//!
//! A character that is drawn as nothing does so, unless it stands alone where emoji or a script
//! need it. The console's `hidden.js` has the same rule, and `hidden-cases.json` holds both to it.

use icu_properties::{
    CodePointSetData,
    props::{
        BinaryProperty, DefaultIgnorableCodePoint, Emoji, EmojiModifier, ExtendedPictographic,
        Ideographic,
    },
};

const WORD_SEPARATOR: char = '\u{200b}';
const NON_JOINER: char = '\u{200c}';
const JOINER: char = '\u{200d}';
const TEXT_STYLE: char = '\u{fe0e}';
const EMOJI_STYLE: char = '\u{fe0f}';
const KEYCAP: char = '\u{20e3}';
const BLACK_FLAG: char = '\u{1f3f4}';
/// The tags that follow a black flag for England, Scotland and Wales. No others are drawn.
const FLAG_TAGS: [&str; 3] = [
    "\u{e0067}\u{e0062}\u{e0065}\u{e006e}\u{e0067}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0073}\u{e0063}\u{e0074}\u{e007f}",
    "\u{e0067}\u{e0062}\u{e0077}\u{e006c}\u{e0073}\u{e007f}",
];

/// Whether `character` hides or reorders text when it stands between `before` and `after`.
pub(super) fn hides(before: &str, character: char, after: &str) -> bool {
    is_invisible(character) && !is_needed(before, character, after)
}

fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}' | '\u{2029}' | '\u{2800}' | '\u{fff9}'..='\u{fffb}')
        || is::<DefaultIgnorableCodePoint>(character)
}

fn is_needed(before: &str, character: char, after: &str) -> bool {
    let (previous, next) = (before.chars().next_back(), after.chars().next());
    let follows = |test: fn(char) -> bool| previous.is_some_and(|c| test(c) && !is_invisible(c));
    let precedes = |test: fn(char) -> bool| next.is_some_and(|c| test(c) && !is_invisible(c));
    match character {
        JOINER if ends_with_emoji(before) && precedes(is::<ExtendedPictographic>) => true,
        // Persian also joins its suffixes to digits and Latin words.
        JOINER | NON_JOINER => follows(is_joined) || (follows(|_| true) && precedes(is_joined)),
        WORD_SEPARATOR => follows(is_unspaced) && precedes(is_unspaced),
        TEXT_STYLE | EMOJI_STYLE => {
            follows(is::<Emoji>) && (follows(|c| !c.is_ascii()) || next == Some(KEYCAP))
        }
        // These choose among the registered forms of an ideograph, as in Japanese names.
        '\u{fe00}'..='\u{fe02}' | '\u{e0100}'..='\u{e011f}' => follows(is::<Ideographic>),
        '\u{180b}'..='\u{180f}' => follows(|c| ('\u{1820}'..='\u{18aa}').contains(&c)),
        '\u{e0020}'..='\u{e007f}' => is_in_flag(before, character, after),
        _ => false,
    }
}

fn is<P: BinaryProperty>(character: char) -> bool {
    CodePointSetData::new::<P>().contains(character)
}

fn ends_with_emoji(text: &str) -> bool {
    let text = text.strip_suffix(EMOJI_STYLE).unwrap_or(text);
    text.ends_with(|c| is::<ExtendedPictographic>(c) || is::<EmojiModifier>(c))
}

/// Of the scripts whose spelling uses joiners: Arabic and its neighbours, those of India and Sri
/// Lanka, Tibetan, Myanmar, Khmer and Mongolian.
fn is_joined(character: char) -> bool {
    matches!(
        character,
        '\u{600}'..='\u{dff}'
            | '\u{f00}'..='\u{109f}'
            | '\u{1780}'..='\u{18af}'
            | '\u{fb50}'..='\u{fdff}'
            | '\u{fe70}'..='\u{fefc}'
    )
}

/// Of the scripts that put no spaces between words: Thai, Lao, Myanmar and Khmer.
fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{e00}'..='\u{eff}' | '\u{1000}'..='\u{109f}' | '\u{1780}'..='\u{17ff}')
}

fn is_in_flag(before: &str, tag: char, after: &str) -> bool {
    FLAG_TAGS.iter().any(|tags| {
        tags.match_indices(tag).any(|(at, own)| {
            before.strip_suffix(&tags[..at]).is_some_and(|start| start.ends_with(BLACK_FLAG))
                && after.starts_with(&tags[at + own.len()..])
        })
    })
}
