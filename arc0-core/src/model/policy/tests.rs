use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn call(action: &str, effect: Effect) -> Subject<'_> {
    Subject { action, effect, agent: "bot", user: Some("ann"), groups: &[] }
}

fn decide(host: &Policy, project: Option<&Policy>, subject: Subject<'_>) -> Verdict {
    Policies { host, project, by_name_only: false, project_sets_defaults: false, budget: &Budget::full() }
        .decide(subject, None)
}

fn decide_with(host: &Policy, project: Option<&Policy>, subject: Subject<'_>, arguments: &Value) -> Verdict {
    Policies { host, project, by_name_only: false, project_sets_defaults: false, budget: &Budget::full() }
        .decide(subject, arguments.as_object())
}

#[test]
fn verdicts_name_their_rules() {
    let policy = Policy::from_toml(
        r#"
        [default]
        write = "deny"
        [[rules]]
        name = "issues"
        decision = "allow"
        actions = ["gitea_*issue"]
        [[rules]]
        decision = "deny"
        actions = ["gitea_delete_*"]
        users = ["ann"]
        [[rules]]
        name = "others"
        decision = "deny"
        agents = ["intern"]
        "#,
    )
    .unwrap();
    for (action, effect, decision, rule) in [
        ("gitea_get_file", Effect::Read, Decision::Allow, "default.read"),
        ("gitea_create_repo", Effect::Write, Decision::Deny, "default.write"),
        ("gitea_drop_repo", Effect::Destructive, Decision::Deny, "default.write"),
        ("gitea_create_issue", Effect::Write, Decision::Allow, "issues"),
        ("gitea_delete_issue", Effect::Destructive, Decision::Deny, "rule 2"),
    ] {
        assert_eq!(decide(&policy, None, call(action, effect)), Verdict::new(decision, Approver::User, rule.into()));
    }
}

#[test]
fn what_denies_or_holds_a_write_covers_a_destructive_call_and_what_allows_one_does_not() {
    use Decision::{Allow, Ask, Deny};
    let writes = |rule: Rule| rule.effects([Effect::Write]);
    let lenient = || Policy::new().by_default(Effect::Destructive, Allow);
    let strict = || Policy::new().by_default(Effect::Write, Deny);
    for (policy, decision, rule) in [
        (strict(), Deny, "default.write"),
        (lenient().by_default(Effect::Write, Ask), Ask, "default.write"),
        (Policy::new().rule(writes(Rule::deny("r"))), Deny, "r"),
        (Policy::new().rule(Rule::deny("r").when("effect == 'write'")), Deny, "r"),
        (lenient().rule(Rule::allow("all")).rule(writes(Rule::ask("r"))), Ask, "r"),
        (Policy::new().rule(writes(Rule::ask_admin("r"))), Ask, "r"),
        (strict().rule(writes(Rule::allow("r"))), Ask, "default.destructive"),
        (strict().rule(Rule::allow("r").actions(["a_drop"])), Allow, "r"),
    ] {
        let verdict = decide(&policy, None, call("a_drop", Effect::Destructive));
        assert_eq!((verdict.decision, verdict.rules), (decision, vec![rule.to_owned()]), "{policy:?}");
    }
}

#[test]
fn a_file_as_people_save_it_means_the_same() {
    let toml = "\u{FEFF}[[rules]]\r\ndecision = \" Deny\"\r\nactions = [\" Gitea_* \"]\r\nagents = [\"bot \"]\r\n";
    let json = "\u{FEFF}{\"rules\": [{\"decision\": \"DENY\", \"effects\": [\"Read\"]}]}\r\n";
    for policy in [Policy::from_toml(toml), Policy::from_json(json)] {
        assert_eq!(decide(&policy.unwrap(), None, call("gitea_x", Effect::Read)).decision, Decision::Deny);
    }
}

#[test]
fn a_rule_that_could_not_work_is_refused_with_the_cause() {
    for (line, cause) in [
        ("action = ['a_b']", "unknown field `action`"),
        ("actions = []", "rule 1: `actions` is empty"),
        ("actions = ['acme__request']", "one underscore"),
        ("actions = ['gitea.*']", "may hold only"),
        ("actions = ['gitea']", "names no action"),
        ("agents = ['*']", "works only in `actions`"),
        ("approver = 'admin'", "goes only with the decision `ask`"),
        ("wen = 'true'", "line 3"),
        ("when = 'true && arg.amount > 5'", "rule 1: `when`: line 1, column 9: there is no variable `arg`"),
        (r#"when = "args.to.endswith('x')""#, "there is no function `endswith`"),
        (r#"when = "true &&\n  usr == 'x'""#, "line 2, column 3"),
        ("when = 'args.to.exists(a, b == a)'", "no variable `b`"),
        ("when = 'args.?to.optMap(to, to == usr).orValue(false)'", "no variable `usr`"),
        ("when = 'user.id == 1'", "`user` has no field `id`"),
        ("when = 'args.amount >'", "line 1, column 14"),
        ("when = 'args.to.matches(\"(\")'", "is not a regular expression"),
        ("when = 'agent'", "must be true or false"),
        ("when = '1 + \"a\" == 2'", "`when`"),
        ("when = ' '", "1 to 2,000 bytes"),
        ("effects = ['delete']", "`delete` is not one of: read, write, destructive"),
    ] {
        let error = Policy::from_toml(&format!("[[rules]]\ndecision = 'deny'\n{line}")).unwrap_err();
        assert!(error.message().contains(cause), "{error}");
    }
    assert!(Policy::from_toml(&"#".repeat(600_000)).unwrap_err().message().contains("512 KiB"));
}

#[test]
fn a_deep_condition_is_refused_and_a_long_one_is_not() {
    let check = |when: String| Policy::new().rule(Rule::deny("r").when(when)).check();
    for (open, close) in
        [("(", ")"), ("[", "]"), ("!(", ")"), ("", ".a"), ("", "+1"), ("", "[0]"), ("f(", ")"), ("a?b:", "")]
    {
        assert!(check(format!("{}args{}", open.repeat(450), close.repeat(450))).is_err(), "{open}{close}");
    }
    check(["args.a == 1"; 120].join(" || ")).unwrap();
    let deepest = (1..)
        .map(|depth| format!("args.a{} > 0", "+1".repeat(depth)))
        .take_while(|when| check(when.clone()).is_ok())
        .last()
        .unwrap();
    let policy = Policy::new().rule(Rule::deny("r").when(deepest));
    assert_eq!(decide_with(&policy, None, call("a_b", Effect::Read), &json!({ "a": -99 })).decision, Decision::Allow);
}

#[test]
fn conditions_read_the_call() {
    for (when, arguments, holds) in [
        ("args.amount + 1 > 5000", json!({ "amount": 5000 }), Some(true)),
        ("args.amount > 5000", json!({ "amount": 5000.5 }), Some(true)),
        ("args.amount == 5000", json!({ "amount": 5000.0 }), Some(true)),
        ("args.amount > 5000", json!({ "amount": u64::MAX }), Some(true)),
        ("args.amount > 5000", json!({ "amount": -1 }), Some(false)),
        ("args.amount > 5000", json!({ "amount": "9000" }), None),
        ("args.amount > 5000", json!({ "amount": null }), None),
        ("args.amount > 5000", json!({}), None),
        ("args.flag", json!({ "flag": 1 }), None),
        ("has(args.amount) && args.amount > 5000", json!({}), Some(false)),
        ("args.to.all(to, to.lowerAscii().endsWith('@a.test'))", json!({ "to": ["x@A.test"] }), Some(true)),
        ("args['a[b]'].matches('^x+$') && type(args.n) == int", json!({ "a[b]": "xx", "n": 1 }), Some(true)),
        ("[user, agent, action, effect] == ['ann', 'bot', 'a_b', 'read'] && !('x' in groups)", json!({}), Some(true)),
        ("matches(args.a, '^é\\\\w$') && args.a.matches(args.p)", json!({ "a": "éé", "p": "^.{2}$" }), Some(true)),
        ("args.a.matches(args.p)", json!({ "a": "x", "p": "(" }), None),
        ("args.a.matches('1')", json!({ "a": 1 }), None),
        ("args.a.split('@')[1].replace('.', '-') == 'b-c'", json!({ "a": "a@b.c" }), Some(true)),
        ("args.n.map(n, string(n)).join('+').indexOf('2') == 2", json!({ "n": [1, 2] }), Some(true)),
        ("'%d!'.format([args.n.filter(n, n > 1).size()]) == '1!'", json!({ "n": [1, 2] }), Some(true)),
        ("args.n.exists_one(n, {'k': n}.k == 2)", json!({ "n": [1, 2] }), Some(true)),
        ("args.?to.optMap(to, to != user).orValue(false)", json!({ "to": "ann" }), Some(false)),
        ("args.?to.optFlatMap(to, to.?id).orValue('') == agent", json!({ "to": { "id": "bot" } }), Some(true)),
        ("size(args.n.map(n, n + 1)) == 50000", json!({ "n": vec![0; 50_000] }), Some(true)),
        ("args.a.lowerAscii().matches('password|secret|[0-9]{16}')", json!({ "a": "x".repeat(4 << 20) }), Some(false)),
        ("args.n.all(a, args.n.all(b, true))", json!({ "n": vec![0; 1_000] }), None),
    ] {
        let says = |rule: Rule, otherwise| {
            let policy = Policy::new().by_default(Effect::Read, otherwise).rule(rule.when(when));
            policy.check().unwrap();
            decide_with(&policy, None, call("a_b", Effect::Read), &arguments).decision
        };
        assert_eq!(says(Rule::deny("r"), Decision::Allow) == Decision::Deny, holds.unwrap_or(true), "{when}");
        assert_eq!(says(Rule::allow("r"), Decision::Deny) == Decision::Allow, holds.unwrap_or(false), "{when}");
    }
}

#[test]
fn a_deny_on_writes_covers_a_destructive_call_wherever_its_condition_reads_the_effect() {
    let deny = Rule::deny("no").when("optional.of(1).optMap(one, effect == 'write').orValue(false) && agent != ''");
    let policy = Policy::new().rule(Rule::allow("yes").when("effect != 'read'")).rule(deny);
    assert_eq!(decide_with(&policy, None, call("a_b", Effect::Destructive), &json!({})).decision, Decision::Deny);
}

#[test]
fn a_condition_that_would_take_much_time_or_memory_is_cut_short() {
    let arguments = json!({ "text": "ab".repeat(500_000), "n": vec![0; 10_000], "p": r"\w{100}" });
    let doubled = (0..10).fold("[args.text]".to_owned(), |list, _| format!("{list}.map(x, x + x + x)"));
    for when in [
        "args.n.all(n, !args.text.contains('c'))",
        "args.n.all(n, args.text == args.text)",
        "args.n.all(n, !args.text.matches('c'))",
        "args.n.all(n, !'a'.matches(args.p))",
        "args.n.all(n, !(1 in args.n))",
        "args.?n.optMap(all, all.all(n, !args.text.contains('c'))).orValue(true)",
        "args.n.map(n, args.text).size() > 0",
        "args.n.map(n, {'k': args}).size() > 0",
        "args.text.replace('a', args.text) != '' || true",
        "args.n.map(n, 'x').join(args.text) != ''",
        "args.text.indexOf(args.text.substring(500000) + 'c') < 0",
        &format!("{doubled}.size() > 0"),
    ] {
        let (host, budget) = (&Policy::new().rule(Rule::allow("r").when(when)), &Budget::full());
        host.check().unwrap();
        let policies = Policies { host, project: None, by_name_only: false, project_sets_defaults: false, budget };
        let outcome = policies.explain(call("a_b", Effect::Read), arguments.as_object()).remove(0);
        assert!(budget.is_spent() && outcome.fault.is_some_and(|fault| fault.contains("too much work")), "{when}");
    }
}

#[test]
fn regular_expressions_are_bounded_one_by_one_and_together() {
    let policy = |regexes: Vec<String>| {
        let rules = regexes.iter().map(|regex| Rule::deny("r").when(format!("args.to.matches(r'{regex}')")));
        rules.fold(Policy::new(), Policy::rule).check()
    };
    assert!(policy(vec![r"\w{1000}".into()]).unwrap_err().message().contains("is too large"));
    policy(vec![r"^[\w.+-]{1,64}@acme\.com$".into(); 100]).unwrap();
    policy((0..500).map(|n| format!(r"^[a-z0-9.+-]{{1,64}}@acme{n}\.com$")).collect()).unwrap();
    let error = policy((0..100).map(|n| format!(r"^[\w.+-]{{1,64}}@acme{n}\.com$")).collect()).unwrap_err();
    assert!(error.message().contains("more than 64 MiB together"), "{error}");
}

fn reference_fits(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => name.is_empty(),
        [b'*', rest @ ..] => (0..=name.len()).any(|skip| reference_fits(rest, &name[skip..])),
        [first, rest @ ..] => {
            name.first().is_some_and(|c| c.eq_ignore_ascii_case(first)) && reference_fits(rest, &name[1..])
        }
    }
}

fn any_effect() -> impl Strategy<Value = Effect> + Clone {
    prop::sample::select(vec![Effect::Read, Effect::Write, Effect::Destructive])
}

/// A rule as plain data, for the reference to read.
#[derive(Clone, Debug)]
struct Plain {
    decision: Decision,
    admin: bool,
    pattern: String,
    effect: Option<Effect>,
    group: Option<&'static str>,
    when: usize,
}

type Meaning = fn(Option<i64>) -> Option<bool>;
/// The rules, the default for the call's own effect, and the default for writes.
type PlainPolicy = (Vec<Plain>, Option<Decision>, Option<Decision>);

/// Each condition with its meaning, given `args.n`. `None` is an error.
const CONDITIONS: [(&str, Meaning); 7] = [
    ("true", |_| Some(true)),
    ("args.n > 1", |n| n.map(|n| n > 1)),
    ("args.n == 0", |n| n.map(|n| n == 0)),
    ("has(args.n)", |n| Some(n.is_some())),
    ("agent == 'other' && args.n > 0", |_| Some(false)),
    ("args.n > 0 || user == 'ann'", |_| Some(true)),
    ("int(agent) > 0", |_| None),
];

fn any_policy() -> impl Strategy<Value = PlainPolicy> {
    let decision = || prop::sample::select(vec![Decision::Allow, Decision::Ask, Decision::Deny]);
    let group = prop::option::of(prop::sample::select(vec!["in", "out"]));
    let rule =
        (decision(), any::<bool>(), "[ab*]|[ab]?\\*", prop::option::of(any_effect()), group, 0..CONDITIONS.len())
            .prop_map(|(decision, admin, pattern, effect, group, when)| Plain {
                decision,
                admin,
                pattern,
                effect,
                group,
                when,
            });
    (prop::collection::vec(rule, 0..6), prop::option::of(decision()), prop::option::of(decision()))
}

fn policy_of((rules, default, for_writes): &PlainPolicy, effect: Effect) -> Policy {
    let rules = rules.iter().map(|rule| {
        json!({
            "decision": rule.decision,
            "approver": (rule.admin && rule.decision == Decision::Ask).then_some("admin"),
            "actions": [rule.pattern],
            "effects": rule.effect.map(|effect| [effect]),
            "groups": rule.group.map(|group| [group]),
            "when": CONDITIONS[rule.when].0,
        })
    });
    serde_json::from_value(
        json!({ "rules": rules.collect::<Value>(), "default": { "write": for_writes, effect.as_str(): default } }),
    )
    .unwrap()
}

/// The decision, and whether an admin must approve.
fn reference(policy: &PlainPolicy, action: &str, effect: Effect, n: Option<i64>, usual: Decision) -> (Decision, bool) {
    let (rules, default, for_writes) = policy;
    let strictest = |effect| {
        let applying = rules.iter().filter(|rule| {
            reference_fits(rule.pattern.as_bytes(), action.as_bytes())
                && rule.effect.is_none_or(|own| own == effect)
                && rule.group != Some("out")
                && CONDITIONS[rule.when].1(n).unwrap_or(rule.decision != Decision::Allow)
        });
        applying.map(|rule| (rule.decision, rule.admin && rule.decision == Decision::Ask)).max()
    };
    let by_default = (default.unwrap_or(usual), false);
    if effect != Effect::Destructive {
        return strictest(effect).unwrap_or(by_default);
    }
    let for_a_write = strictest(Effect::Write).unwrap_or((for_writes.unwrap_or(Decision::Allow), false));
    strictest(effect)
        .unwrap_or(by_default.max(for_a_write))
        .max(strictest(Effect::Write).unwrap_or((Decision::Allow, false)))
}

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn patterns_agree_with_a_plain_reference(pattern in "[abA*]{0,6}", name in "[abB]{0,6}") {
        prop_assert_eq!(pattern::fits(&pattern, &name), reference_fits(pattern.as_bytes(), name.as_bytes()));
    }

    #[test]
    fn the_evaluator_agrees_with_a_plain_reference_in_any_order(
        mut host in any_policy(), project in any_policy(), action in "[ab]", effect in any_effect(), n in prop::option::of(0..3_i64),
    ) {
        let groups = ["in".to_owned()];
        let subject = Subject { groups: &groups, ..call(&action, effect) };
        let usual = if effect == Effect::Destructive { Decision::Ask } else { Decision::Allow };
        let expected = reference(&host, &action, effect, n, usual).max(reference(&project, &action, effect, n, Decision::Allow));
        let arguments = n.map_or(json!({}), |n| json!({ "n": n }));
        for _ in 0..2 {
            let verdict = decide_with(&policy_of(&host, effect), Some(&policy_of(&project, effect)), subject, &arguments);
            prop_assert_eq!((verdict.decision, verdict.approver == Approver::Admin), expected);
            prop_assert!(!verdict.rules.is_empty());
            host.0.reverse();
        }
    }

    #[test]
    fn no_arguments_fare_better_than_the_list_says(host in any_policy(), project in any_policy(), action in "[ab]", effect in any_effect()) {
        let (host, project, subject) = (policy_of(&host, effect), policy_of(&project, effect), call(&action, effect));
        let listed = decide(&host, Some(&project), subject);
        for arguments in [json!({}), json!({ "n": 0 }), json!({ "n": 2 }), json!({ "n": "x" })] {
            let called = decide_with(&host, Some(&project), subject, &arguments).decision;
            prop_assert!(called >= listed.decision);
            prop_assert!(called != Decision::Ask || listed.may_ask);
        }
    }
}

#[test]
fn a_project_that_sets_defaults_still_cannot_loosen_what_the_builder_says() {
    let subject = Subject { action: "a_drop", effect: Effect::Destructive, agent: "bot", user: None, groups: &[] };
    let (silent, allows) = (Policy::new(), Policy::new().by_default(Effect::Destructive, Decision::Allow));
    let asks = Policy::new().by_default(Effect::Destructive, Decision::Ask);
    for (host, project, decision) in [
        (&silent, None, Decision::Ask),
        (&silent, Some(&silent), Decision::Ask),
        (&silent, Some(&allows), Decision::Allow),
        (&asks, Some(&allows), Decision::Ask),
        (&allows, Some(&silent), Decision::Allow),
    ] {
        let policies =
            Policies { host, project, by_name_only: false, project_sets_defaults: true, budget: &Budget::full() };
        assert_eq!(policies.decide(subject, None).decision, decision);
    }
}
