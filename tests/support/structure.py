"""Rules for a package's source. Each is a function of its folder that lists the breaches."""

import ast
from collections import defaultdict
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name


@dataclass
class Module:
    name: str
    parent: str  # what a relative import starts from
    part: str  # the package or module directly under the root
    tree: ast.Module


def modules(root):
    found = []
    for path in sorted(root.rglob("*.py")):
        steps = path.relative_to(root.parent).with_suffix("").parts
        name = ".".join(steps).removesuffix(".__init__")
        found.append(Module(name, ".".join(steps[:-1]), steps[1], ast.parse(path.read_text())))
    return found


def nodes_that_run(node):
    """Walk a tree, but not its `if TYPE_CHECKING:` blocks."""
    yield node
    only_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if only_types else ast.iter_child_nodes(node):
        yield from nodes_that_run(child)


def imports(module, walk=ast.walk):
    for node in walk(module.tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), module.parent)
            yield from (f"{source}.{alias.name}" for alias in node.names)


def import_cycles(root):
    needs = {module.name: set() for module in modules(root)}
    for module in modules(root):
        for name in imports(module, nodes_that_run):
            steps = name.split(".")
            paths = (".".join(steps[: end + 1]) for end in range(len(steps)))
            loaded = [path for path in paths if path in needs]
            # Python runs every `__init__` on the way, but those above the importer have already started.
            on_the_way = [path for path in loaded[:-1] if not f"{module.name}.".startswith(f"{path}.")]
            needs[module.name].update(on_the_way, loaded[-1:])
    cycles = []
    while True:
        try:
            TopologicalSorter(needs).prepare()
            return cycles
        except CycleError as error:
            cycle = error.args[1][::-1]
            cycles.append(" -> ".join(cycle))
            needs[cycle[0]].remove(cycle[1])


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def classes(module):
    return [node for node in ast.walk(module.tree) if isinstance(node, ast.ClassDef)]


def members(definition):
    """Return the names of a class's methods and fields, and of what it sets on `self`."""
    names = set()
    for statement in definition.body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            names.add(statement.name)
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names.update(node.id for node in ast.walk(statement) if is_set(node, ast.Name))
    for node in ast.walk(definition):
        if is_set(node, ast.Attribute) and ast.unparse(node.value) == "self":
            names.add(node.attr)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "vars(self).update":
            names.update(keyword.arg for keyword in node.keywords)
    return names


def is_set(node, kind):
    return isinstance(node, kind) and isinstance(node.ctx, ast.Store)


def hidden_member(node):
    """Return the name that `x._name`, `getattr(x, "_name")` or `vars(x)["name"]` reaches, or else None."""
    match node:
        case ast.Attribute(attr=name) if is_private(name):
            return name
        case ast.Call(func=function, args=[_, ast.Constant(str(name)), *_]) if "attr" in ast.unparse(function):
            return name if is_private(name) else None
        case ast.Subscript(ast.Call(ast.Name("vars")) | ast.Attribute(attr="__dict__"), ast.Constant(str(name))):
            return name
    return None


def private_uses(root):
    """Types are not inferred, so a name that a part's own classes define is taken to be its own."""
    found = modules(root)
    owners, class_members = defaultdict(set), {}
    for module in found:
        for definition in classes(module):
            class_members[definition.name] = module.part, members(definition)
            for name in members(definition):
                owners[name].add(module.part)
    module_names = {module.name for module in found}
    uses = []
    for module in found:
        for name in imports(module):
            is_foreign = name.startswith(f"{root.name}.") and name.split(".")[1] != module.part
            if is_foreign and is_private(name.split(".")[-1]) and name not in module_names:
                uses.append(f"{module.name} imports {name}")
        for node in ast.walk(module.tree):
            name = hidden_member(node)
            if name and owners[name] and module.part not in owners[name]:
                uses.append(f"{module.name}:{node.lineno} uses {name} of {' or '.join(sorted(owners[name]))}")
        for definition in classes(module):
            for base in map(ast.unparse, definition.bases):
                part, inherited = class_members.get(base, (module.part, set()))
                if part != module.part:
                    overridden = filter(is_private, sorted(inherited & members(definition)))
                    uses += [f"{module.name}:{definition.lineno} overrides {name} of {part}" for name in overridden]
    return uses


def shared_class_names(root):
    places = defaultdict(list)
    for module in modules(root):
        for definition in classes(module):
            places[definition.name.lstrip("_")].append(module.name)
    return [f"{name} is in {' and '.join(homes)}" for name, homes in places.items() if len(homes) > 1]
