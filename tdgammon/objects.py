"""Kernels that make Python objects, for the few calls so quick that Python would spend most of their time doing so.

Such a kernel holds the GIL. It only borrows the objects that it is given, and owns those that it makes until it
hands them on: to `put`, to `new_instance`, or to its caller.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, box, intrinsic, models, register_model, unbox
from numba.np.arrayobj import populate_array

type Object = Any


class _ObjectType(types.Opaque):
    pass


_OBJECT, _BYTES = _ObjectType("python_object"), types.Array(types.uint8, 1, "C")
register_model(_ObjectType)(models.OpaqueModel)
unbox(_ObjectType)(lambda kind, value, _: NativeValue(value))
box(_ObjectType)(lambda kind, value, _: value)


class AnyObject:
    """Among the examples for `unchecked`, it stands for an argument that the kernel takes as it is."""

    _numba_type_ = _OBJECT


def _checked(context: Any, builder: Any, pointer: Any) -> Any:
    """Where Python has raised an exception, the kernel ends with it."""
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, pointer)):
        context.call_conv.return_exc(builder)
    return pointer


def _bytes_at(context: Any, builder: Any, start: Any, size: Any) -> Any:
    array, one = context.make_array(_BYTES)(context, builder), size.type(1)
    return populate_array(array, builder.bitcast(start, array.data.type), [size], [one], one, None)._getvalue()


def _maker(make: Any, *arguments: Any) -> Any:
    """The signature and code of an operation that returns what `make(api, *values)` does."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _checked(context, builder, make(context.get_python_api(builder), *values))

    return _OBJECT(*arguments), lower


@intrinsic(prefer_literal=True)
def scratch_bytes(_: Any, size: Any) -> Any:
    """A constant number of zeros, which last until the function returns."""
    if not isinstance(size, types.IntegerLiteral):
        return None

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        start = cgutils.alloca_once(builder, cgutils.int8_t, size.literal_value)
        cgutils.memset(builder, start, args[0], 0)
        return _bytes_at(context, builder, start, args[0])

    return _BYTES(size), lower


@intrinsic
def utf8_of(_: Any, text: Any) -> Any:
    """The bytes of a str. Anything else raises TypeError."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        _, start, size = context.get_python_api(builder).string_as_string_and_size(args[0])
        return _bytes_at(context, builder, _checked(context, builder, start), size)

    return _BYTES(_OBJECT), lower


@intrinsic
def contents_of(_: Any, content: Any) -> Any:
    """The bytes of a bytes object."""

    def lower(context: Any, builder: Any, _: Any, args: Any) -> Any:
        api = context.get_python_api(builder)
        start, size = cgutils.alloca_once(builder, api.cstring), cgutils.alloca_once(builder, api.py_ssize_t)
        api.bytes_as_string_and_size(args[0], start, size)
        return _bytes_at(context, builder, _checked(context, builder, builder.load(start)), builder.load(size))

    return _BYTES(_OBJECT), lower


def _span(api: Any, array: Any) -> tuple[Any, Any]:
    array = api.context.make_array(_BYTES)(api.context, api.builder, array)
    return array.data, array.nitems


@intrinsic
def new_bytes(_: Any, content: Any) -> Any:
    return _maker(lambda api, array: api.bytes_from_string_and_size(*_span(api, array)), _BYTES)


@intrinsic
def new_text(_: Any, latin1: Any) -> Any:
    return _maker(lambda api, array: api.string_from_kind_and_data(cgutils.int32_t(1), *_span(api, array)), _BYTES)


@intrinsic
def new_int(_: Any, number: Any) -> Any:
    return _maker(lambda api, value: api.long_from_longlong(value), types.int64)


@intrinsic
def new_list(_: Any, size: Any) -> Any:
    """Every place must then be filled by `put`."""
    return _maker(lambda api, value: api.list_new(value), types.intp)


@intrinsic
def put(_: Any, into: Any, index: Any, item: Any) -> Any:
    return _maker(lambda api, *args: (api.list_setitem(*args), args[0])[1], _OBJECT, types.intp, _OBJECT)


@intrinsic
def shared(_: Any, borrowed: Any) -> Any:
    """A borrowed object, to hand on."""
    return _maker(lambda api, value: (api.incref(value), value)[1], _OBJECT)


@intrinsic
def new_instance(_: Any, kind: Any, slots: Any) -> Any:
    """An instance of a class with only `__slots__`, from a tuple of all their values, sorted by name.

    The values must never lead back to it, for it is hidden from the collector of cycles.
    """

    def make(api: Any, kind: Any, values: Any) -> Any:
        builder, signature = api.builder, ir.FunctionType(api.pyobj, [api.pyobj])
        allocate = cgutils.get_or_insert_function(api.module, signature, "_PyObject_GC_New")  # In the stable ABI.
        instance = _checked(api.context, builder, builder.call(allocate, [kind]))
        first = cgutils.pointer_add(builder, instance, object.__basicsize__, api.pyobj.as_pointer())
        for place, value in enumerate(cgutils.unpack_tuple(builder, values)):
            builder.store(value, cgutils.gep(builder, first, place))
        return instance

    return _maker(make, _OBJECT, slots)
