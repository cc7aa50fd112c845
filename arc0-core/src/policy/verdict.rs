//! What the policies over a project say of a call.

use serde::Serialize;

use super::{Approver, Decision, Policy, Rule, condition::Facts};
use crate::types::action::{Arguments, Effect};

/// The policies over one project: the builder's, and the project's own, which can't loosen the builder's rules.
#[derive(Clone, Copy)]
pub(crate) struct Policies<'a> {
    pub(crate) host: &'a Policy,
    pub(crate) project: Option<&'a Policy>,
    /// Only rules that spell out the action's name count, and no default does. That is for built-ins:
    /// a policy that allows a few actions and nothing else must not remove the tools that reach them.
    pub(crate) by_name_only: bool,
    /// Where the builder's policy says nothing, the project's decides, and may allow what would ask.
    pub(crate) project_sets_defaults: bool,
}

/// A call, as rules see it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject<'a> {
    /// `{app}_{action}`, whatever tool or label reached it.
    pub(crate) action: &'a str,
    pub(crate) effect: Effect,
    pub(crate) agent: &'a str,
    pub(crate) user: Option<&'a str>,
    pub(crate) groups: &'a [String],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Verdict {
    pub(crate) decision: Decision,
    /// It matters only if the decision is to ask.
    pub(crate) approver: Approver,
    /// The rules that decided, or `default.{effect}`.
    pub(crate) rules: Vec<String>,
    /// Whether some arguments may be held, when they are not known yet.
    pub(crate) may_ask: bool,
}

/// A rule whose lists fit a call, and what came of its condition.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct RuleOutcome {
    /// Its name, or `rule N`.
    pub name: String,
    /// Whether it is the project's own, and not the builder's.
    pub is_projects: bool,
    /// What it says.
    pub decision: Decision,
    /// Whether it applies. `None` if that depends on arguments that were not given.
    pub applies: Option<bool>,
    /// Why its condition could not be evaluated.
    pub fault: Option<String>,
}

impl<'a> Policies<'a> {
    /// With no arguments, the mildest verdict that any could get.
    pub(crate) fn decide(self, subject: Subject<'_>, arguments: Option<&Arguments>) -> Verdict {
        let facts = Facts::new(subject, arguments);
        let usual = if subject.effect == Effect::Destructive { Decision::Ask } else { Decision::Allow };
        let is_left_to_project = self.project_sets_defaults && self.project.is_some();
        let host = self.verdict(self.host, &facts, Some(usual).filter(|_| !is_left_to_project));
        let projects_usual = Some(usual).filter(|_| host.rules.is_empty());
        self.project
            .into_iter()
            .fold(host, |host, project| host.tightened(self.verdict(project, &facts, projects_usual)))
    }

    pub(crate) fn explain(self, subject: Subject<'_>, arguments: Option<&Arguments>) -> Vec<RuleOutcome> {
        let facts = &Facts::new(subject, arguments);
        let both = [(self.host, false)].into_iter().chain(self.project.map(|policy| (policy, true)));
        both.flat_map(|(policy, is_projects)| {
            self.fitting(policy, subject).map(move |(index, rule)| {
                let (applies, fault) = rule.applies(facts);
                RuleOutcome { name: rule.title(index), is_projects, decision: rule.decision, applies, fault }
            })
        })
        .collect()
    }

    fn verdict(self, policy: &'a Policy, facts: &Facts<'_>, usual: Option<Decision>) -> Verdict {
        let (mut sure, mut possible) = (Vec::new(), Vec::new());
        for (index, rule) in self.fitting(policy, facts.subject) {
            match rule.applies(facts).0 {
                Some(true) => sure.push(Verdict::new(rule.decision, rule.approver(), rule.title(index))),
                Some(false) => {}
                None => possible.push(Verdict::new(rule.decision, rule.approver(), rule.title(index))),
            }
        }
        let effect = facts.subject.effect;
        let by_default = || match policy.default.of(effect).or(usual).filter(|_| !self.by_name_only) {
            Some(decision) => Verdict::new(decision, Approver::User, ["default.", effect.as_str()].concat()),
            None => Verdict { decision: Decision::Allow, approver: Approver::User, rules: Vec::new(), may_ask: false },
        };
        let may_ask = possible.iter().any(|verdict| verdict.may_ask);
        let verdict = sure
            .into_iter()
            .reduce(Verdict::tightened)
            .unwrap_or_else(|| possible.into_iter().fold(by_default(), Verdict::milder));
        Verdict { may_ask: verdict.may_ask || may_ask, ..verdict }
    }

    fn fitting(self, policy: &'a Policy, subject: Subject<'_>) -> impl Iterator<Item = (usize, &'a Rule)> {
        let fits = move |rule: &Rule| rule.matches(subject) && (!self.by_name_only || rule.names(subject.action));
        policy.rules.iter().enumerate().filter(move |(_, rule)| fits(rule))
    }
}

impl Verdict {
    pub(crate) fn new(decision: Decision, approver: Approver, rule: String) -> Self {
        Self { decision, approver, rules: vec![rule], may_ask: decision == Decision::Ask }
    }

    /// The stricter of the two. Where they agree, it names the rules of both.
    pub(crate) fn tightened(mut self, other: Self) -> Self {
        let may_ask = self.may_ask || other.may_ask;
        if other.decision > self.decision {
            self = other;
        } else if other.decision == self.decision {
            self.approver = self.approver.max(other.approver);
            self.rules.extend(other.rules);
            self.rules.dedup();
        }
        Self { may_ask, ..self }
    }

    pub(crate) fn milder(self, other: Self) -> Self {
        let may_ask = self.may_ask || other.may_ask;
        Self { may_ask, ..if other.decision < self.decision { other } else { self } }
    }
}
