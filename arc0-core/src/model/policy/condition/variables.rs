//! The variables that a condition can read. Each is made only when a condition names it, and borrows the call's text.

use std::collections::HashMap;

use cel::common::{
    types::{CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelUInt},
    value::Val,
};
use serde_json::Value;

use crate::model::{action::Arguments, policy::subject::Subject};

pub(super) const ARGS: &str = "args";
pub(super) const VARIABLES: [&str; 6] = [ARGS, "action", "effect", "agent", "user", "groups"];

/// Returns a variable's value. `args` has none while the arguments are not known.
pub(super) fn variable<'a>(
    name: &str,
    subject: Subject<'a>,
    arguments: Option<&'a Arguments>,
) -> Option<Box<dyn Val + 'a>> {
    let Subject { action, effect, agent, user, groups } = subject;
    Some(match name {
        ARGS => object(arguments?),
        "action" => text(action),
        "effect" => text(effect.as_str()),
        "agent" => text(agent),
        "user" => text(user.unwrap_or_default()),
        "groups" => Box::new(CelList::from(Vec::from_iter(groups.iter().map(|group| text(group))))),
        _ => return None,
    })
}

fn text(text: &str) -> Box<dyn Val + '_> {
    Box::new(CelString::from(text))
}

/// The crate's own conversion makes whole numbers unsigned, and then `args.amount + 1` fails.
fn value(json: &Value) -> Box<dyn Val + '_> {
    match json {
        Value::Null => Box::new(CelNull),
        Value::Bool(truth) => Box::new(CelBool::from(*truth)),
        Value::Number(number) => match (number.as_i64(), number.as_u64()) {
            (Some(signed), _) => Box::new(CelInt::from(signed)),
            (_, Some(unsigned)) => Box::new(CelUInt::from(unsigned)),
            _ => Box::new(CelDouble::from(number.as_f64().unwrap_or(f64::NAN))),
        },
        Value::String(own) => text(own),
        Value::Array(items) => Box::new(CelList::from(Vec::from_iter(items.iter().map(value)))),
        Value::Object(fields) => object(fields),
    }
}

fn object(fields: &Arguments) -> Box<dyn Val + '_> {
    let fields = fields.iter().map(|(name, field)| (CelMapKey::from(name.as_str()), value(field)));
    Box::new(CelMap::from(HashMap::from_iter(fields)))
}
