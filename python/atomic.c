/* The module clfleet._atomic has the steps that an interrupt must not part. Python can handle one
 * at the start of any function of its own, and after any call into C.
 *
 * Scope tracks the `with` blocks that a thread or a task is in. An __exit__ in Python could be
 * skipped, which would leave a fleet in use, and open, for good. */
#include <Python.h>

/* A ContextVar. Its value is None, or a pair: the innermost scope, and the value outside that. */
static PyObject *entered;

/* Takes over `value`. Returns a new reference to `result`, or NULL on failure. */
static PyObject *set_entered(PyObject *value, PyObject *result) {
    PyObject *token = value ? PyObject_CallMethod(entered, "set", "(N)", value) : NULL;
    if (!token)
        return NULL;
    Py_DECREF(token);
    return Py_NewRef(result);
}

static PyObject *get_entered(void) {
    return PyObject_CallMethod(entered, "get", "(O)", Py_None);
}

static PyObject *enter(PyObject *self, PyObject *Py_UNUSED(nothing)) {
    return set_entered(Py_BuildValue("(ON)", self, get_entered()), self);
}

static PyObject *leave(PyObject *Py_UNUSED(self), PyObject *Py_UNUSED(exception)) {
    PyObject *pair = get_entered();
    if (!pair || pair == Py_None)
        return pair;
    PyObject *outer = PySequence_GetItem(pair, 1);
    Py_DECREF(pair);
    return set_entered(outer, Py_None);
}

/* store(owner, field, make, arguments) sets the field to make(*arguments), and returns that. */
static PyObject *store(PyObject *Py_UNUSED(module), PyObject *given) {
    PyObject *owner, *field, *make, *arguments;
    if (!PyArg_UnpackTuple(given, "store", 4, 4, &owner, &field, &make, &arguments))
        return NULL;
    PyObject *made = PyObject_CallObject(make, arguments);
    if (made && PyObject_SetAttr(owner, field, made) < 0)
        Py_CLEAR(made);
    return made;
}

static PyMethodDef functions[] = {{"store", store, METH_VARARGS, NULL}, {0}};
static PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS, NULL},
    {"__exit__", leave, METH_VARARGS, NULL},
    {0},
};
static PyType_Slot slots[] = {{Py_tp_methods, methods}, {0}};
static PyType_Spec scope = {
    .name = "clfleet._atomic.Scope", .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "clfleet._atomic", .m_size = -1,
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__atomic(void);

PyMODINIT_FUNC PyInit__atomic(void) {
    PyObject *contextvars = PyImport_ImportModule("contextvars");
    entered = contextvars ? PyObject_CallMethod(contextvars, "ContextVar", "s", "clfleet") : NULL;
    PyObject *type = entered ? PyType_FromSpec(&scope) : NULL;
    PyObject *module = type ? PyModule_Create(&definition) : NULL;
    if (module && (PyModule_AddObjectRef(module, "Scope", type) < 0 ||
                   PyModule_AddObjectRef(module, "entered", entered) < 0))
        Py_CLEAR(module);
    Py_XDECREF(type);
    Py_XDECREF(contextvars);
    return module;
}
