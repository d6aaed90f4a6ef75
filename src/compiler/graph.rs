//! References among imports, tables, templates or modes: their order, cycles and depth.

use petgraph::algo::{astar, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::limits::NESTING;
use super::problem::{Problem, Report, Site};

/// The thing numbered `from` names the one numbered `to`.
pub struct Reference {
    pub from: usize,
    pub to: usize,
    pub at: Site,
}

/// The numbers below `count`, each after all that it refers to. Those in a cycle or nested too
/// deeply are reported and left out.
pub fn order<'n>(
    what: &str,
    count: usize,
    references: &[Reference],
    name: impl Fn(usize) -> &'n str,
    report: &mut Report,
) -> Vec<usize> {
    if references.is_empty() {
        return (0..count).collect();
    }
    let mut graph = DiGraph::<usize, Site>::with_capacity(count, references.len());
    for _ in 0..count {
        graph.add_node(0);
    }
    graph.extend_with_edges(references.iter().map(|r| (NodeIndex::new(r.from), NodeIndex::new(r.to), r.at)));
    let mut ordered = Vec::with_capacity(count);
    for mut knot in kosaraju_scc(&graph) {
        knot.sort_unstable();
        let Some(&node) = knot.first().filter(|_| !report.has_stopped()) else { break };
        if let Some(edge) = graph.edges(node).find(|edge| knot.binary_search(&edge.target()).is_ok()) {
            let back = astar(&graph, edge.target(), |end| end == node, |_| 1, |_| 0).unwrap_or_default().1;
            let mut path: Vec<_> = [node].iter().chain(&back).map(|step| name(step.index())).collect();
            if path.len() > NESTING {
                path.splice(NESTING - 1..path.len() - 1, ["…"]);
            }
            let problem = Problem::new(*edge.weight(), format!("a cycle of {what}: {}", path.join(" -> ")));
            report.add(problem.help("remove one of these references"));
            continue;
        }
        let depths = graph
            .edges(node)
            .filter_map(|edge| Some((graph.node_weight(edge.target())? + 1, *edge.weight())));
        let (depth, at) = depths.max().unwrap_or_default();
        if depth > NESTING {
            report.add(Problem::limit(at, format!("{what} may be nested at most {NESTING} deep")));
        } else if let Some(weight) = graph.node_weight_mut(node) {
            *weight = depth;
            ordered.push(node.index());
        }
    }
    ordered
}
