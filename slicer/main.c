/* clfleet-slicer cuts a kernel down to its addresses and branches. libclfleet runs it as a process
 * of its own, since a second LLVM beside a driver's would crash. */
#include "assemble.h"
#include "clang.h"
#include "ir.h"
#include "output.h"
#include "prepare.h"
#include "prune.h"
#include "translate.h"

#include <stdio.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The library stops waiting long before. This ends a slicer that has outlived its caller. */
#define MAX_CPU_SECONDS 60

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("clfleet runs this program to analyse kernels.\n"
              "Usage: clfleet-slicer CLANG KERNEL --target=spir64 [OPTION...] <SOURCE >SLICE\n",
              stderr);
        return 2;
    }
    /* The caller's files that are not closed on exec. */
    syscall(SYS_close_range, 3, ~0U, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS});

    llvm_module module = compile(argv[1], argv + 3);
    llvm_value kernel = LLVMGetNamedFunction(module, argv[2]);
    if (!kernel || LLVMIsDeclaration(kernel))
        give_up(CLF_SLICER_OBSTACLE, "clang finds no kernel `%s` in its source", argv[2]);
    layout = LLVMGetModuleDataLayout(module);
    prepare(module, kernel);
    block_order order = order_blocks(kernel);
    translate(kernel, &order);
    clf_slice slice = assemble(&order, find_needed());
    put_slice(&slice);
}
