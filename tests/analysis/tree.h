/* The syntax tree of a kernel, in a part of OpenCL C that has only integers. Every conversion is a
 * node, so a node's operands have the types that it works on. Expressions may share nodes. */
#ifndef TESTS_ANALYSIS_TREE_H
#define TESTS_ANALYSIS_TREE_H

#include "testing.h"

#include <clfleet/array.h>

#define MAX_NODES 4096
#define MAX_VARIABLES 64
#define MAX_ARRAYS 8
#define MAX_LANES 4
#define TABLE_SIZE 4

/* A pointer is to global memory, and the other fields then describe what it points to. */
typedef struct {
    unsigned bits, lanes;
    bool is_signed, is_pointer;
} data_type;

#define SCALAR(width, sign) ((data_type){.bits = (width), .lanes = 1, .is_signed = (sign)})
#define BOOL SCALAR(1, false)
#define INT SCALAR(32, true)
#define UINT SCALAR(32, false)
#define LONG SCALAR(64, true)
#define ULONG SCALAR(64, false)

/* print.c shows the operands of each. */
typedef enum {
    NUMBER,
    VARIABLE,
    TABLE_ENTRY,
    CALL,

    GLOBAL_ID,
    GLOBAL_SIZE,
    GLOBAL_OFFSET,
    LOCAL_ID,
    LOCAL_SIZE,
    GROUP_ID,
    NUM_GROUPS,

    CAST,
    PAIR,
    QUAD,
    LANE,
    AND_THEN,
    OR_ELSE,
    CHOOSE,
    IS_GIVEN,
    ADVANCE,
    LOAD,
    VLOAD,

    /* These work on each lane alone. Those from MIN on are functions, which promote nothing. */
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    AND,
    OR,
    XOR,
    LESS,
    AT_MOST,
    GREATER,
    AT_LEAST,
    EQUAL,
    UNEQUAL,
    NOT,
    MIN,
    MAX,
    CLAMP,
    ABS,
    SELECT,
    MUL24,
    MAD24,
    ADD_SAT,
    SUB_SAT,
    HADD,
    ABS_DIFF,
    CONVERT,
    CONVERT_SAT,

    /* Like a call, each is a whole statement or the whole value of a variable, so that the order in
     * which operands are evaluated never matters. */
    ATOMIC_ADD,
    ATOMIC_SUB,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_XCHG,
    ATOMIC_INC,
    ATOMIC_DEC,

    DECLARE,
    ASSIGN,
    STORE,
    VSTORE,
    BREAK,
    CONTINUE,
    RETURN,
    IF,
    FOR,
    WHILE,
    DO,
    SWITCH,
    CASE,
    DEFAULT,
    NODE_KINDS
} node_kind;

/* A call has the helper's body as its operand. It passes each variable that the body uses from
 * outside, by value and under the same name. */
typedef struct node {
    node_kind kind;
    data_type type;
    /* A constant, a dimension, a lane, a case, a variable's index, or a call's set of variables. */
    uint64_t number;
    struct node *operands[4];
    struct node *next; /* The statement after this one. */
} node;

typedef struct {
    node *self;
    char name[8];
    bool is_const;
} variable;

/* The first variables are the kernel's parameters: these values, and then its arrays. */
enum {
    WIDTH,
    HEIGHT,
    DEPTH,
    SMALL,      /* An int from 1 to 6. */
    ANY_NUMBER, /* Of any type. */
    SHIFTS,     /* An int2 near 0. */
    FIRST_ARRAY,
    FIRST_LOCAL_VARIABLE = FIRST_ARRAY + MAX_ARRAYS
};

typedef struct {
    unsigned dimensions, array_count, variable_count, node_count;
    bool sees_groups;
    bool is_written[MAX_ARRAYS], may_be_null[MAX_ARRAYS];
    bool holds_indices[MAX_ARRAYS]; /* Its elements start below 16. */
    int table[TABLE_SIZE];          /* In constant memory, at program scope. */
    node *body;
    variable variables[MAX_VARIABLES];
    node nodes[MAX_NODES];
} kernel_tree;

static inline unsigned bytes_of(data_type type) {
    return type.bits / 8 * type.lanes;
}

static inline data_type with_lanes(data_type type, unsigned lanes) {
    return (data_type){.bits = type.bits, .lanes = lanes, .is_signed = type.is_signed};
}

static inline data_type pointee(data_type type) {
    return with_lanes(type, type.lanes);
}

static inline data_type pointer_to(data_type type) {
    type.is_pointer = true;
    return type;
}

static inline clf_type public_type(data_type type) {
    static const clf_type types[] = {[1] = CLF_U8, [2] = CLF_U16, [4] = CLF_U32, [8] = CLF_U64};
    return types[type.bits / 8] + type.is_signed;
}

/* The low bits of `value`, extended to 64 as the type's sign says. */
uint64_t wrapped(data_type type, uint64_t value);

/* Empties the tree. The functions below add to the one that was started last. */
void start_tree(kernel_tree *tree);

node *make(node_kind kind, data_type type, node *a, node *b, node *c);
node *numbered(node_kind kind, data_type type, uint64_t number, node *operand);
node *statement(node_kind kind, node *a, node *b, node *c);
node *name_variable(unsigned index, data_type type, const char *name);

node *constant(data_type type, uint64_t value);
node *integer(int64_t value);

/* These convert their operands as C would. */
node *converted(data_type type, node *value);
node *unary(node_kind kind, node *a);
node *binary(node_kind kind, node *a, node *b);
node *ternary(node_kind kind, node *a, node *b, node *c);
node *multiply_add(node *a, node *b, node *c);
node *element(node *pointer, node *index);
node *assignment(node *target, node *value);

/* A bit for each variable that some statements mention. */
uint64_t variables_in(const node *first);

/* The source of a kernel named `k`, to be freed. */
char *print_kernel(const kernel_tree *tree);

#endif
