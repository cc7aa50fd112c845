//! Brings a provider's event into the form in which arc0 stores and delivers it.

use serde_json::{Value, json};
use time::{Duration, OffsetDateTime, UtcOffset};

use super::Occurrence;
use crate::base::{scrub::Scrubber, text::shortened, token::Digest};

/// Small enough for an agent's result of the default size.
const MAX_DATA_BYTES: usize = 16 << 10;
const MAX_ID_BYTES: usize = 250;
/// The field that is set in data which was too large to give whole.
const CUT: &str = "_cut";
/// The first and last second of the years 0 to 9999, which RFC 3339 can write. With its offset, a provider's time may lie
/// just outside them.
const WRITABLE_SECONDS: [i64; 2] = [-62_167_219_200, 253_402_300_799];

impl Occurrence {
    /// Returns the event without the credential, with an object of bounded size for its data.
    pub(crate) fn cleaned(self, scrubber: &Scrubber) -> Self {
        let is_fit = (1..=MAX_ID_BYTES).contains(&self.id.len()) && !scrubber.finds(&self.id);
        let id = if is_fit { self.id } else { Digest::of(&[&self.id]).short(32).into() };
        let mut data =
            scrubber.scrub_json(if self.data.is_object() { self.data } else { json!({ "value": self.data }) });
        let mut longest = MAX_DATA_BYTES;
        while data.to_string().len() > MAX_DATA_BYTES {
            longest = longest * 3 / 4;
            shorten(&mut data, longest);
            data.as_object_mut().into_iter().for_each(|fields| _ = fields.insert(CUT.into(), true.into()));
        }
        let [earliest, latest] =
            WRITABLE_SECONDS.map(|seconds| OffsetDateTime::UNIX_EPOCH + Duration::seconds(seconds));
        Self { id, time: self.time.clamp(earliest, latest).to_offset(UtcOffset::UTC), data }
    }
}

/// Cuts each text to `longest` bytes, each list to a tenth as many items, and each object to as many fields.
fn shorten(value: &mut Value, longest: usize) {
    match value {
        Value::String(text) => *text = shortened(text, longest.max(8)),
        Value::Array(items) => {
            items.truncate(longest / 10);
            items.iter_mut().for_each(|item| shorten(item, longest));
        }
        Value::Object(fields) => {
            *fields = std::mem::take(fields).into_iter().take(longest).collect();
            fields.values_mut().for_each(|field| shorten(field, longest));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cleaned(id: &str, data: Value) -> Occurrence {
        Occurrence::new(id, OffsetDateTime::UNIX_EPOCH, data).cleaned(&Scrubber::new(["the-secret-key"]))
    }

    #[test]
    fn a_long_text_is_cut_and_the_fields_beside_it_stay() {
        let data = cleaned("1", json!({ "body": "é".repeat(100_000), "number": 7, "title": "Hello" })).data;
        assert_eq!([&data["number"], &data["title"], &data[CUT]], [&json!(7), &json!("Hello"), &json!(true)]);
        assert!((8_000..=MAX_DATA_BYTES).contains(&data.to_string().len()));
        assert_eq!(cleaned("1", json!({ "x".repeat(100_000): 1 })).data, json!({ CUT: true }));
    }

    #[test]
    fn a_time_at_either_end_of_the_calendar_can_be_written_in_utc() {
        let written = |text| {
            let time = OffsetDateTime::parse(text, &time::format_description::well_known::Rfc3339).unwrap();
            json!(Occurrence::new("1", time, json!({})).cleaned(&Scrubber::default()))["time"].clone()
        };
        assert_eq!(written("9999-12-31T23:59:59-01:00"), "9999-12-31T23:59:59Z");
        assert_eq!(written("0000-01-01T00:00:00+01:00"), "0000-01-01T00:00:00Z");
    }

    #[test]
    fn neither_the_id_nor_the_data_holds_the_credential() {
        assert!(!json!(cleaned("a-the-secret-key", json!(["the-secret-key"]))).to_string().contains("the-secret-key"));
    }
}
