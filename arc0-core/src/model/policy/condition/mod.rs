//! A rule's `when`, in CEL. No type of the `cel` crate leaves this module.

mod budget;
mod compile;
mod metering;
mod regex;
mod variables;

use std::{
    cell::RefCell,
    sync::{Arc, LazyLock, OnceLock},
};

use cel::{
    Context, Env, ExecutionError, IdedExpr, RuntimeOptions,
    common::ast::{Expr, LiteralValue},
};
use serde::{Deserialize, Serialize};

pub(crate) use self::budget::Budget;
pub(super) use self::regex::Regexes;
use self::{
    compile::compile_apart,
    regex::Regex,
    variables::{ARGS, variable},
};
use super::subject::Subject;
use crate::{
    base::{error::Result, text::one_line},
    model::action::{Arguments, Effect},
};

const MAX_ITERATIONS: u64 = 100_000;

static LANGUAGE: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut language = Env::stdlib();
    language.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    // It fails only if a function is declared twice, and then rules that use one are refused.
    let _ = language.add_library(cel::extensions::Strings::default());
    let _ = metering::declare(&mut language).and_then(|()| regex::declare(&mut language));
    Arc::new(language)
});

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub(super) struct Condition {
    source: String,
    compiled: Arc<OnceLock<Result<CompiledCondition, String>>>,
}

struct CompiledCondition {
    /// The parsed condition, with the calls that charge its cost to a budget.
    tree: IdedExpr,
    /// The regular expressions that it spells out. The tree refers to them by position.
    regexes: Arc<[Arc<Regex>]>,
    /// The variables that it names.
    variables: Vec<&'static str>,
    /// It reads nothing but the arguments, and can't be decided without them. A list then needn't try for each tool.
    waits_for_arguments: bool,
    /// The arguments that it names outright.
    argument_names: Vec<String>,
}

/// A call as conditions see it. With no arguments, it stands for every call of the action.
pub(super) struct Facts<'a> {
    pub(super) subject: Subject<'a>,
    arguments: Option<&'a Arguments>,
    budget: &'a Budget,
    /// Has the variables that conditions have named so far.
    context: RefCell<Option<Context<'a, 'a>>>,
}

impl Condition {
    /// `None` if it depends on arguments that are not known.
    pub(super) fn holds(&self, facts: &Facts<'_>) -> Option<Result<bool, String>> {
        let compiled = match self.compiled() {
            Ok(compiled) => compiled,
            Err(fault) => return Some(Err(fault.into())),
        };
        if compiled.waits_for_arguments && facts.arguments.is_none() {
            return None;
        }
        match facts.evaluate(compiled) {
            Ok(cel::Value::Bool(holds)) => Some(Ok(holds)),
            _ if compiled.variables.contains(&ARGS) && facts.arguments.is_none() => None,
            // A list has one budget for all its tools. Past that they are shown, and their calls are still judged.
            _ if facts.arguments.is_none() && facts.budget.is_spent() => None,
            Ok(_) => Some(Err("it is not true or false".into())),
            Err(fault) => Some(Err(fault)),
        }
    }

    /// Compiles it, if that has not been done, and counts its regular expressions among those of its policy.
    pub(super) fn compile(&self, regexes: &mut Regexes) -> Result<(), String> {
        let compiled =
            self.compiled.get_or_init(|| compile_apart(&self.source, regexes)).as_ref().map_err(String::clone)?;
        compiled.regexes.iter().try_for_each(|regex| regexes.count(regex))
    }

    pub(super) fn reads_effect(&self) -> bool {
        self.compiled().is_ok_and(|compiled| compiled.variables.contains(&"effect"))
    }

    pub(super) fn argument_names(&self) -> &[String] {
        self.compiled().map_or(&[], |compiled| &compiled.argument_names)
    }

    fn compiled(&self) -> Result<&CompiledCondition, &str> {
        self.compiled
            .get_or_init(|| compile_apart(&self.source, &mut Regexes::default()))
            .as_ref()
            .map_err(String::as_str)
    }
}

impl<'a> Facts<'a> {
    pub(super) fn new(subject: Subject<'a>, arguments: Option<&'a Arguments>, budget: &'a Budget) -> Self {
        Self { subject, arguments, budget, context: RefCell::new(None) }
    }

    /// Returns the same call as a plain write, if it is destructive.
    pub(super) fn as_write(&self) -> Option<Self> {
        let subject = Subject { effect: Effect::Write, ..self.subject };
        (self.subject.effect == Effect::Destructive).then(|| Self::new(subject, self.arguments, self.budget))
    }

    fn evaluate(&self, compiled: &CompiledCondition) -> Result<cel::Value, String> {
        let mut context = self.context.borrow_mut();
        let context = context.get_or_insert_with(|| Context::with_env(LANGUAGE.clone()));
        for &name in &compiled.variables {
            if context.get_variable(name).is_none()
                && let Some(value) = variable(name, self.subject, self.arguments)
            {
                context.add_variable_as_val(name, value);
            }
        }
        let value = self.budget.spend_on(&compiled.regexes, || context.resolve(&compiled.tree));
        value.map_err(|fault| match fault {
            ExecutionError::Interrupted => "the policy's conditions take too much work for this call".into(),
            // This one quotes both operands, which may be large.
            ExecutionError::UnsupportedBinaryOperator(operator, ..) => {
                format!("`{operator}` can't take these two values")
            }
            fault => one_line(&fault.to_string(), 200),
        })
    }
}

/// Returns the text of a node that is a string literal.
fn text(node: &IdedExpr) -> Option<&str> {
    match &node.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

impl From<String> for Condition {
    fn from(source: String) -> Self {
        Self { source, compiled: Arc::default() }
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> Self {
        condition.source
    }
}

impl PartialEq for Condition {
    fn eq(&self, other: &Self) -> bool {
        self.source == other.source
    }
}

impl std::fmt::Debug for Condition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.source.fmt(f)
    }
}
