//! Turns a condition's text into what is evaluated, and refuses one that could never work.

use cel::{
    IdedExpr,
    common::ast::{EntryExpr, Expr, SourceInfo, operators},
};

use super::{
    CompiledCondition, Facts, LANGUAGE,
    budget::Budget,
    metering,
    regex::Regexes,
    text,
    variables::{ARGS, VARIABLES},
};
use crate::{
    base::{
        error::Result,
        text::{one_line, quoted},
    },
    model::{action::Effect, policy::subject::Subject},
};

const MAX_SOURCE_BYTES: usize = 2_000;
const MAX_DEPTH: u16 = 24;
const PARSER_STACK_BYTES: usize = 256 << 20;
const TYPES: [&str; 10] = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];

/// The parser's frames are so large that one of tokio's threads can't be trusted to hold them.
pub(super) fn compile_apart(source: &str, regexes: &mut Regexes) -> Result<CompiledCondition, String> {
    std::thread::scope(|scope| {
        let thread =
            std::thread::Builder::new().stack_size(PARSER_STACK_BYTES).spawn_scoped(scope, || compile(source, regexes));
        thread.map_err(|error| error.to_string())?.join().map_err(|_| "the parser failed")?
    })
}

fn compile(source: &str, regexes: &mut Regexes) -> Result<CompiledCondition, String> {
    if !(1..=MAX_SOURCE_BYTES).contains(&source.trim().len()) {
        return Err("it must be 1 to 2,000 bytes long".into());
    }
    let parser = LANGUAGE.parser().max_recursion_depth(MAX_DEPTH);
    let (tree, places) = parser.parse_with_source_info(source).map_err(|faults| {
        let each = faults.errors.iter().map(|fault| {
            format!(
                "line {}, column {}: {}",
                fault.pos.0,
                fault.pos.1,
                one_line(
                    if fault.msg.contains("Recursion limit") { "it is nested more than 24 deep" } else { &fault.msg },
                    200
                )
            )
        });
        each.take(1).collect::<String>()
    })?;
    let nodes = nodes(&tree)?;
    let references = tree.references();
    let free = references.variables();
    if let Some((node, fault)) = nodes.iter().find_map(|node| Some((node, typo(node, &free)?))) {
        return Err(format!("{}: {fault}", place(&places, node.id)));
    }
    // A leading dot names the same variable.
    let is_named = |name: &&str| {
        nodes.iter().any(|node| matches!(&node.expr, Expr::Ident(own) if own.trim_start_matches('.') == *name))
    };
    let variables: Vec<&str> = VARIABLES.into_iter().filter(is_named).collect();
    let mut metered = tree.clone();
    let regexes = metering::instrument(&mut metered, regexes)
        .map_err(|(node, fault)| format!("{}: {fault}", place(&places, node)))?;
    let argument_names = nodes.into_iter().filter_map(argument_name).map(String::from).collect();
    let compiled = CompiledCondition { tree: metered, regexes, variables, waits_for_arguments: false, argument_names };

    let sample = Subject { action: "", effect: Effect::Read, agent: "", user: None, groups: &[] };
    let is_decided = match Facts::new(sample, None, &Budget::quick()).evaluate(&compiled) {
        Ok(cel::Value::Bool(_)) => true,
        Ok(_) => return Err("it must be true or false".into()),
        Err(fault) if free.is_empty() => return Err(fault),
        Err(_) => false,
    };
    let waits_for_arguments = !is_decided && free.contains(&ARGS) && free.iter().all(|name| *name == ARGS);
    Ok(CompiledCondition { waits_for_arguments, ..compiled })
}

/// Every node of the tree. Evaluation recurses, so a deep one is refused.
fn nodes(tree: &IdedExpr) -> Result<Vec<&IdedExpr>, String> {
    let (mut found, mut pending) = (Vec::new(), vec![(tree, 0)]);
    while let Some((node, depth)) = pending.pop() {
        if depth > 2 * MAX_DEPTH {
            return Err("it is nested too deeply".into());
        }
        let children: Vec<&IdedExpr> = match &node.expr {
            Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
            Expr::Comprehension(each) => {
                vec![&each.iter_range, &each.accu_init, &each.loop_cond, &each.loop_step, &each.result]
            }
            Expr::List(list) => list.elements.iter().collect(),
            Expr::Select(select) => vec![&select.operand],
            Expr::Map(map) => (map.entries.iter())
                .flat_map(|entry| match &entry.expr {
                    EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
                    EntryExpr::StructField(field) => vec![&field.value],
                })
                .collect(),
            _ => Vec::new(),
        };
        pending.extend(children.into_iter().rev().map(|child| (child, depth + 1)));
        found.push(node);
    }
    Ok(found)
}

/// What is wrong with a node that could never be evaluated. The language itself would accept it.
fn typo(node: &IdedExpr, free: &[&str]) -> Option<String> {
    let is_free = |name: &str| free.contains(&name.trim_start_matches('.'));
    match &node.expr {
        Expr::Ident(name) if is_free(name) && !VARIABLES.iter().chain(&TYPES).any(|known| known == name) => {
            Some(format!("there is no variable {}. There are: {}", quoted(name), VARIABLES.join(", ")))
        }
        Expr::Select(select) => match &select.operand.expr {
            Expr::Ident(name) if is_free(name) && name != ARGS && VARIABLES.contains(&name.as_str()) => {
                Some(format!("`{name}` has no field {}", quoted(&select.field)))
            }
            _ => None,
        },
        Expr::Call(call)
            if call.func_name.starts_with(char::is_alphabetic) && LANGUAGE.function(&call.func_name).is_none() =>
        {
            Some(format!("there is no function {}", quoted(&call.func_name)))
        }
        Expr::Struct(message) => Some(format!("there is no type {}", quoted(&message.type_name))),
        _ => None,
    }
}

fn argument_name(node: &IdedExpr) -> Option<&str> {
    let (holder, name) = match &node.expr {
        Expr::Select(select) => (&*select.operand, select.field.as_str()),
        Expr::Call(call) if call.func_name == operators::INDEX => (call.args.first()?, text(call.args.last()?)?),
        _ => return None,
    };
    matches!(&holder.expr, Expr::Ident(holder) if holder == ARGS).then_some(name)
}

fn place(places: &SourceInfo, node: u64) -> String {
    let offset = places.offset_for(node).map_or(0, |(start, _)| start as usize);
    let before = crate::base::text::prefix(&places.source, offset);
    let column = before.chars().rev().take_while(|c| *c != '\n').count();
    format!("line {}, column {}", before.matches('\n').count() + 1, column + 1)
}
