//! Finds the rules that may cover an action, so that a call costs nothing for the rules on other apps.

use std::{borrow::Cow, collections::HashMap, fmt, sync::OnceLock};

use super::rule::Rule;

/// The positions of a policy's rules, by app. It is built on first use.
#[derive(Clone, Default)]
pub(super) struct RuleIndex(OnceLock<Positions>);

#[derive(Clone, Default)]
struct Positions {
    of_any_app: Vec<usize>,
    /// By the app's id in lower case. No rule that is in `of_any_app` is here too.
    by_app: HashMap<String, Vec<usize>>,
}

impl RuleIndex {
    /// Returns, in order and with their positions, all of `rules` but those that name only other apps' actions.
    pub(super) fn candidates<'a>(
        &'a self,
        rules: &'a [Rule],
        action: &str,
    ) -> impl Iterator<Item = (usize, &'a Rule)> + use<'a> {
        let Positions { of_any_app, by_app } = self.0.get_or_init(|| Positions::of(rules));
        let of_app = if by_app.is_empty() { None } else { by_app.get(&*app_of(action)) };
        let (mut general, mut own) = (of_any_app.iter().peekable(), of_app.into_iter().flatten().peekable());
        std::iter::from_fn(move || {
            let is_general_next = general.peek().is_some_and(|next| own.peek().is_none_or(|other| next < other));
            let position = *if is_general_next { general.next() } else { own.next() }?;
            Some((position, rules.get(position)?))
        })
    }
}

impl Positions {
    fn of(rules: &[Rule]) -> Self {
        let mut positions = Self::default();
        for (position, rule) in rules.iter().enumerate() {
            let mut apps: Vec<String> = rule.patterns().map(|pattern| app_of(pattern).into()).collect();
            if apps.is_empty() || apps.iter().any(|app| app.contains('*')) {
                positions.of_any_app.push(position);
                continue;
            }
            apps.sort();
            apps.dedup();
            apps.into_iter().for_each(|app| positions.by_app.entry(app).or_default().push(position));
        }
        positions
    }
}

/// Returns what an action's name or a pattern has before its first underscore.
fn app_of(name: &str) -> Cow<'_, str> {
    let app = name.split('_').next().unwrap_or_default();
    if app.bytes().any(|byte| byte.is_ascii_uppercase()) { app.to_ascii_lowercase().into() } else { app.into() }
}

/// It follows from the rules, so it doesn't tell two policies apart.
impl PartialEq for RuleIndex {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for RuleIndex {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn it_finds_every_rule_that_covers_an_action_once_and_in_order(
            patterns in prop::collection::vec(prop::collection::vec(" ?[aAb_*]{1,3}", 0..3), 0..40),
            action in "[aAb_]{1,3}",
        ) {
            let rule = |own: Vec<String>| if own.is_empty() { Rule::deny("r") } else { Rule::deny("r").actions(own) };
            let (rules, index): (Vec<Rule>, _) = (patterns.into_iter().map(rule).collect(), RuleIndex::default());
            let covering = |(position, rule): (usize, &Rule)| rule.covers(&action).then_some(position);
            let found: Vec<_> = index.candidates(&rules, &action).filter_map(covering).collect();
            prop_assert_eq!(found, rules.iter().enumerate().filter_map(covering).collect::<Vec<_>>());
        }
    }
}
