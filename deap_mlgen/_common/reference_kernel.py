"""Named tuples that kernels pass by reference.

Numba copies a tuple's every field into every call, and takes seconds to compile a kernel that hands on large ones.
"""

from typing import Any, TypeVar

from numba import extending, typeof, types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate

_Class = TypeVar("_Class", bound=type)


class _Reference(types.Type):
    def __init__(self, record: types.BaseNamedTuple) -> None:
        self.record = record
        super().__init__(f"reference to {record}")

    @property
    def mangling_args(self) -> tuple[str, tuple[()]]:
        return self.record.instance_class.__name__, ()


def by_reference(named_tuple: _Class) -> _Class:
    """Let a `bare_kernel` take these tuples, read their fields by name, and hand them to helpers.

    A field is read again after each write to an array, so a loop vectorises only if its arrays have local names.
    """

    @extending.typeof_impl.register(named_tuple)
    def _type(value: Any, context: Any) -> _Reference:
        # A float that is given as 1 must not make a new type, and with it another compilation.
        declared = zip(value, named_tuple.__annotations__.values(), strict=True)
        fields = [typeof(0.0 if annotation is float else field) for field, annotation in declared]
        return _Reference(types.NamedTuple(fields, named_tuple))

    return named_tuple


@extending.register_model(_Reference)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager.lookup(reference.record).get_value_type().as_pointer())


@extending.infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def generic_resolve(self, reference: _Reference, name: str) -> types.Type:
        return reference.record[reference.record.fields.index(name)]


@extending.lower_getattr_generic(_Reference)
def _read_field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    return builder.load(cgutils.gep_inbounds(builder, pointer, 0, reference.record.fields.index(name)))


@extending.unbox(_Reference)
def _unbox(reference: _Reference, value: Any, unboxer: Any) -> extending.NativeValue:
    native = unboxer.unbox(reference.record, value)
    return extending.NativeValue(cgutils.alloca_once_value(unboxer.builder, native.value), native.is_error)
