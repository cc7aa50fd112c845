//! What the policies over a project say of a call.

use schemars::JsonSchema;
use serde::Serialize;

use super::{
    Approver, Decision, Policy,
    condition::{Budget, Facts},
    rule::Rule,
    subject::Subject,
};
use crate::model::action::{Arguments, Effect};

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
    /// What their conditions may still spend. A condition that is cut short counts as one that can't be evaluated.
    pub(crate) budget: &'a Budget,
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
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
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
        let facts = Facts::new(subject, arguments, self.budget);
        let usual = if subject.effect == Effect::Destructive { Decision::Ask } else { Decision::Allow };
        let is_left_to_project = self.project_sets_defaults && self.project.is_some();
        let host = self.verdict(self.host, &facts, (!is_left_to_project).then_some(usual));
        let projects_usual = host.rules.is_empty().then_some(usual);
        self.project
            .into_iter()
            .fold(host, |host, project| host.tightened(self.verdict(project, &facts, projects_usual)))
    }

    pub(crate) fn explain(self, subject: Subject<'_>, arguments: Option<&Arguments>) -> Vec<RuleOutcome> {
        let facts = Facts::new(subject, arguments, self.budget);
        let as_write = facts.as_write();
        let mut outcomes = Vec::new();
        for (policy, is_projects) in [(self.host, false)].into_iter().chain(self.project.map(|policy| (policy, true))) {
            for (index, rule) in policy.rules.iter().enumerate() {
                let also = if rule.decision != Decision::Allow { as_write.as_ref() } else { None };
                let fitting = [&facts].into_iter().chain(also).filter(|facts| self.fits(rule, facts.subject));
                let Some((applies, fault)) =
                    fitting.map(|facts| rule.applies(facts)).max_by_key(|(applies, _)| match applies {
                        Some(false) => 0,
                        None => 1,
                        Some(true) => 2,
                    })
                else {
                    continue;
                };
                outcomes.push(RuleOutcome {
                    name: rule.title(index),
                    is_projects,
                    decision: rule.decision,
                    applies,
                    fault,
                });
            }
        }
        outcomes
    }

    /// Returns what one policy says. `usual` holds if neither a rule nor the policy's own default does.
    ///
    /// A destructive call is a write too. A rule that denies or holds writes applies to it, and where no rule speaks
    /// of it, it fares no better than a write would. What allows a write does not allow it.
    fn verdict(self, policy: &Policy, facts: &Facts<'_>, usual: Option<Decision>) -> Verdict {
        let own = self.applying(policy, facts, |_| true);
        let by_default = || self.by_default(policy, facts.subject.effect, usual);
        let Some(as_write) = facts.as_write() else { return own.or_else(by_default) };
        let on_writes = self.applying(policy, &as_write, Rule::depends_on_effect);
        let restriction = on_writes.clone().or_else(Verdict::unrestricted);
        let for_a_write = on_writes.or_else(|| self.by_default(policy, Effect::Write, None));
        own.or_else(|| by_default().at_least(for_a_write)).at_least(restriction)
    }

    fn applying(self, policy: &Policy, facts: &Facts<'_>, among: impl Fn(&Rule) -> bool) -> Applying {
        let mut applying = Applying::default();
        if policy.rules.is_empty() {
            return applying;
        }
        let fitting = policy
            .index
            .candidates(&policy.rules, facts.subject.action)
            .filter(|(_, rule)| among(rule) && self.fits(rule, facts.subject));
        for (index, rule) in fitting {
            let verdict = || Verdict::new(rule.decision, rule.approver(), rule.title(index));
            match rule.applies(facts).0 {
                Some(true) => applying.surely.push(verdict()),
                Some(false) => {}
                None => applying.possibly.push(verdict()),
            }
        }
        applying
    }

    fn by_default(self, policy: &Policy, effect: Effect, usual: Option<Decision>) -> Verdict {
        match policy.default.of(effect).or(usual) {
            Some(decision) if !self.by_name_only => {
                Verdict::new(decision, Approver::User, ["default.", effect.as_str()].concat())
            }
            _ => Verdict::unrestricted(),
        }
    }

    fn fits(self, rule: &Rule, subject: Subject<'_>) -> bool {
        rule.matches(subject) && (!self.by_name_only || rule.names(subject.action))
    }
}

/// The verdicts of the rules that apply to a call.
#[derive(Clone, Default)]
struct Applying {
    surely: Vec<Verdict>,
    /// Those that depend on arguments that are not known.
    possibly: Vec<Verdict>,
}

impl Applying {
    /// Returns the strictest verdict that surely applies, or else the mildest that could.
    fn or_else(self, by_default: impl FnOnce() -> Verdict) -> Verdict {
        let may_ask = self.possibly.iter().any(|verdict| verdict.may_ask);
        let strictest = self.surely.into_iter().reduce(Verdict::tightened);
        let verdict = strictest.unwrap_or_else(|| self.possibly.into_iter().fold(by_default(), Verdict::milder));
        Verdict { may_ask: verdict.may_ask || may_ask, ..verdict }
    }
}

impl Verdict {
    pub(crate) fn new(decision: Decision, approver: Approver, rule: String) -> Self {
        Self { decision, approver, rules: vec![rule], may_ask: decision == Decision::Ask }
    }

    /// The verdict of a policy that says nothing.
    fn unrestricted() -> Self {
        Self { decision: Decision::Allow, approver: Approver::User, rules: Vec::new(), may_ask: false }
    }

    /// Returns `other` if it is stricter, and otherwise this verdict with only its own rules.
    pub(crate) fn at_least(self, other: Self) -> Self {
        let may_ask = (self.may_ask || other.may_ask) && other.decision != Decision::Deny;
        let is_stricter = (other.decision, other.approver) > (self.decision, self.approver);
        Self { may_ask, ..if is_stricter { other } else { self } }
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
