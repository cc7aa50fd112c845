//! Rewrites a condition so that it pays for its work before it does it.
//!
//! The `cel` crate only counts loop iterations, but one operation can take as long as its operands are large. So each
//! operand is wrapped in a call that charges its size to the budget and hands it on. No rule can name these functions,
//! because their names start with `@`.

use std::{mem::take, sync::Arc};

use cel::{
    Context, DeclarationError, Env, ExecutionError, IdedExpr,
    common::{
        ast::{CallExpr, EntryExpr, Expr, ListExpr, LiteralValue, operators},
        types::{CelBytes, CelInt, CelList, CelMap, CelString, DYN_TYPE, INT_TYPE},
        value::{CowVal, Val},
    },
};

use super::{
    LANGUAGE,
    budget::charge,
    regex::{MATCHES, MATCHES_COMPILED, Regex, Regexes},
    text,
};
use crate::base::error::Result;

/// Charges the size of a value, times a factor.
const OPERAND: &str = "@operand";
/// Charges a loop: the size of its range, and its body's steps for each item.
const RANGE: &str = "@range";
/// Charges one of [`PRODUCTS`], and calls it. It takes the position in that list, and a list of the operands.
const PRODUCT: &str = "@product";
/// Methods whose time or result can be as large as the product of two operands.
const PRODUCTS: [&str; 6] = ["format", "indexOf", "join", "lastIndexOf", "replace", "split"];
/// What costs no more than its smallest operand, so nothing if that is a literal.
const COMPARISONS: [&str; 8] = [
    operators::EQUALS,
    operators::NOT_EQUALS,
    operators::LESS,
    operators::LESS_EQUALS,
    operators::GREATER,
    operators::GREATER_EQUALS,
    "startsWith",
    "endsWith",
];
const CONSTANT_TIME: [&str; 5] = [
    operators::LOGICAL_AND,
    operators::LOGICAL_OR,
    operators::LOGICAL_NOT,
    operators::CONDITIONAL,
    operators::NOT_STRICTLY_FALSE,
];

const STEPS_PER_NODE: u64 = 8;
const STEPS_PER_VALUE: u64 = 4;
const BYTES_PER_STEP: u64 = 4;
/// A value that is copied costs more than one that is read, so that the budget bounds memory too.
const COPY_FACTOR: u64 = 4;

/// A fault, and the id of the node that has it.
type Fault = (u64, String);

struct Rewriter<'a> {
    policys: &'a mut Regexes,
    own: Vec<Arc<Regex>>,
}

/// Rewrites the tree, and returns the regular expressions that it now refers to by position.
pub(super) fn instrument(tree: &mut IdedExpr, regexes: &mut Regexes) -> Result<Arc<[Arc<Regex>]>, Fault> {
    let mut rewriter = Rewriter { policys: regexes, own: Vec::new() };
    let steps = rewriter.rewrite(tree)?;
    // The result is one value, so this charges the steps outside any loop once.
    wrap(tree, OPERAND, steps.div_ceil(STEPS_PER_VALUE));
    Ok(rewriter.own.into())
}

impl Rewriter<'_> {
    /// Returns the steps that one evaluation of the node takes, apart from those that it charges itself.
    fn rewrite(&mut self, node: &mut IdedExpr) -> Result<u64, Fault> {
        let below = match &mut node.expr {
            Expr::Call(call) => self.rewrite_call(call, node.id)?,
            Expr::Comprehension(each) => {
                let (range, body) = (self.rewrite(&mut each.iter_range)?, self.rewrite(&mut each.loop_step)?);
                wrap(&mut each.iter_range, RANGE, body);
                // `optMap` and `optFlatMap` put the user's expressions in `accu_init` and `result`, which each run once.
                range + self.rewrite(&mut each.accu_init)? + self.rewrite(&mut each.result)?
            }
            Expr::List(list) => self.rewrite_copied(&mut list.elements)?,
            Expr::Map(map) => self.rewrite_copied(map.entries.iter_mut().flat_map(|entry| match &mut entry.expr {
                EntryExpr::MapEntry(entry) => vec![&mut entry.key, &mut entry.value],
                EntryExpr::StructField(field) => vec![&mut field.value],
            }))?,
            Expr::Select(select) => self.rewrite(&mut select.operand)?,
            _ => text(node).map_or(0, |text| text.len() as u64 / BYTES_PER_STEP),
        };
        Ok(STEPS_PER_NODE + below)
    }

    fn rewrite_copied<'n>(&mut self, nodes: impl IntoIterator<Item = &'n mut IdedExpr>) -> Result<u64, Fault> {
        let mut steps = 0;
        for node in nodes {
            steps += self.rewrite(node)?;
            charge_for(node, COPY_FACTOR);
        }
        Ok(steps)
    }

    fn rewrite_call(&mut self, call: &mut CallExpr, id: u64) -> Result<u64, Fault> {
        let name = call.func_name.clone();
        let mut steps = 0;
        for operand in operands(call) {
            steps += self.rewrite(operand)?;
        }
        let product = PRODUCTS.iter().position(|product| *product == name && call.target.is_some());
        let spelled_regex = if name == MATCHES { call.args.last().and_then(text).map(str::to_owned) } else { None };
        let has_literal = operands(call).any(|operand| matches!(operand.expr, Expr::Literal(_)));
        // The crate builds the result of a `map` or `filter` in place only if the step has the form that it gave it.
        let accumulates =
            call.args.first().is_some_and(|first| matches!(&first.expr, Expr::Ident(name) if name.starts_with('@')));

        if let Some(source) = spelled_regex
            && operands(call).count() == 2
        {
            self.own.push(self.policys.compile(&source).map_err(|fault| (id, fault))?);
            let subject = operands(call).next().map(take).unwrap_or_default();
            *call = global(MATCHES_COMPILED, subject, number(self.own.len() as u64 - 1));
        } else if let Some(position) = product {
            operands(call).for_each(|operand| charge_for(operand, COPY_FACTOR));
            let list = IdedExpr { id, expr: Expr::List(ListExpr::new(operands(call).map(take).collect())) };
            *call = global(PRODUCT, list, number(position as u64));
        } else if name == operators::INDEX || name == operators::OPT_INDEX {
            call.args.iter_mut().skip(1).for_each(|key| charge_for(key, 1));
        } else if name == operators::ADD && !accumulates {
            operands(call).for_each(|operand| charge_for(operand, COPY_FACTOR));
        } else if !(accumulates || CONSTANT_TIME.contains(&&*name) || (has_literal && COMPARISONS.contains(&&*name))) {
            operands(call).for_each(|operand| charge_for(operand, 1));
        }
        Ok(steps)
    }
}

fn operands(call: &mut CallExpr) -> impl Iterator<Item = &mut IdedExpr> {
    call.target.as_deref_mut().into_iter().chain(&mut call.args)
}

/// Has an operand charge its size. A literal's is counted with its node.
fn charge_for(operand: &mut IdedExpr, factor: u64) {
    if !matches!(operand.expr, Expr::Literal(_)) {
        wrap(operand, OPERAND, factor);
    }
}

fn wrap(node: &mut IdedExpr, function: &str, amount: u64) {
    let inner = take(node);
    *node = IdedExpr { id: inner.id, expr: Expr::Call(global(function, inner, number(amount))) };
}

fn global(function: &str, first: IdedExpr, second: IdedExpr) -> CallExpr {
    CallExpr { func_name: function.into(), target: None, args: vec![first, second] }
}

fn number(value: u64) -> IdedExpr {
    IdedExpr { id: 0, expr: Expr::Literal(LiteralValue::Int((value as i64).into())) }
}

pub(super) fn declare(language: &mut Env) -> Result<(), DeclarationError> {
    language.add_overload(OPERAND, OPERAND, vec![DYN_TYPE, INT_TYPE], operand)?;
    language.add_overload(RANGE, RANGE, vec![DYN_TYPE, INT_TYPE], range)?;
    language.add_overload(PRODUCT, PRODUCT, vec![DYN_TYPE, INT_TYPE], product)
}

fn operand<'b, 'v>(given: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let (value, factor) = value_and_number(given)?;
    charge(size(value.as_ref()).saturating_mul(factor)).map(|()| value)
}

fn range<'b, 'v>(given: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let (range, body) = value_and_number(given)?;
    let items = range.as_sizer().map_or(0, |sizer| *sizer.size().inner() as u64);
    charge(size(range.as_ref()).saturating_add(items.saturating_mul(body))).map(|()| range)
}

fn product<'b, 'v>(given: Vec<CowVal<'b, 'v>>) -> Result<CowVal<'b, 'v>, ExecutionError> {
    let (list, position) = value_and_number(given)?;
    let method = PRODUCTS.get(position as usize).copied().unwrap_or_default();
    let operands = list.downcast_ref::<CelList<'_>>().map_or(&[][..], CelList::inner);
    let text_at =
        |at: usize| operands.get(at).and_then(|own| own.downcast_ref::<CelString<'_>>()).map_or("", CelString::inner);
    let (subject, second) = (text_at(0), text_at(1));
    let items = operands.first().and_then(|first| first.downcast_ref::<CelList<'_>>()).map_or(0, |list| list.len());
    // Each is a number of times, and the bytes that are compared or made each time.
    let (times, bytes) = match method {
        "format" => (subject.matches('%').count(), 512),
        "join" => (items, second.len()),
        "replace" => (subject.matches(second).count(), text_at(2).len()),
        "split" => (subject.matches(second).count(), 64),
        _ => (subject.len(), second.len().div_ceil(16)),
    };
    charge((times as u64).saturating_mul(bytes as u64))?;

    let mut context = Context::with_env(LANGUAGE.clone());
    let mut names = Vec::new();
    for (at, operand) in operands.iter().enumerate() {
        context.add_variable_as_val(format!("operand{at}"), operand.clone_as_boxed());
        names.push(IdedExpr { id: 0, expr: Expr::Ident(format!("operand{at}")) });
    }
    let mut names = names.into_iter();
    let call = CallExpr { func_name: method.into(), target: names.next().map(Box::new), args: names.collect() };
    let call = IdedExpr { id: 0, expr: Expr::Call(call) };
    let result = cel::Value::resolve_val(&call, &context)?.into_owned();
    Ok(CowVal::Owned(result))
}

fn value_and_number<'b, 'v>(mut given: Vec<CowVal<'b, 'v>>) -> Result<(CowVal<'b, 'v>, u64), ExecutionError> {
    let number = given.pop().and_then(|number| Some(*number.downcast_ref::<CelInt>()?.inner() as u64));
    given.pop().zip(number).ok_or_else(|| ExecutionError::invalid_argument_count(2, 0))
}

/// Returns the steps that it takes to go through the whole of a value.
fn size(value: &dyn Val) -> u64 {
    let inside = if let Some(text) = value.downcast_ref::<CelString<'_>>() {
        text.len() as u64 / BYTES_PER_STEP
    } else if let Some(bytes) = value.downcast_ref::<CelBytes<'_>>() {
        bytes.len() as u64 / BYTES_PER_STEP
    } else if let Some(list) = value.downcast_ref::<CelList<'_>>() {
        list.iter().map(|item| size(item.as_ref())).sum()
    } else if let Some(map) = value.downcast_ref::<CelMap<'_>>() {
        map.iter().map(|(key, field)| size(key.inner()) + size(field.as_ref())).sum()
    } else if let Some(optional) = value.downcast_ref::<cel::common::types::CelOptional<'_>>() {
        optional.inner().map_or(0, size)
    } else {
        0
    };
    STEPS_PER_VALUE + inside
}
