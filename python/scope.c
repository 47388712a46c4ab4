/* The module clfleet._scope, which tracks the `with` blocks that a thread or a task is in.
 *
 * It is in C because Python can handle an interrupt at the start of any function of its own. An
 * __exit__ in Python could so be skipped, which would leave a fleet in use, and open, for good. */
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

static PyMethodDef methods[] = {
    {"__enter__", enter, METH_NOARGS, NULL},
    {"__exit__", leave, METH_VARARGS, NULL},
    {0},
};
static PyType_Slot slots[] = {{Py_tp_methods, methods}, {0}};
static PyType_Spec scope = {
    .name = "clfleet._scope.Scope", .flags = Py_TPFLAGS_BASETYPE, .slots = slots};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "clfleet._scope", .m_size = -1};

PyMODINIT_FUNC PyInit__scope(void);

PyMODINIT_FUNC PyInit__scope(void) {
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
