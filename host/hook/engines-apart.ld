/* The two regex engines are most of the program, and an event runs little of them. Out of the way,
   they leave the rest on few pages. What every Hyperscan search uses comes first. */
SECTIONS {
    .engines.entry : {
        *libhs_runtime.a:crc32.c.o(.rodata .rodata.*)
        *libhs_runtime.a:database.c.o(.rodata .rodata.*)
        *libhs_runtime.a:fdr.c.o(.rodata .rodata.*)
        *libhs_runtime.a:hwlm.c.o(.rodata .rodata.*)
        *libhs_runtime.a:masked_move.c.o(.rodata .rodata.*)
        *libhs_runtime.a:runtime.c.o(.rodata .rodata.*)
        *libhs_runtime.a:shufti.c.o(.rodata .rodata.*)
        *libhs_runtime.a:simd_utils.c.o(.rodata .rodata.*)
        *libhs_runtime.a:teddy*.c.o(.rodata .rodata.*)
        *libhs_runtime.a:alloc.c.o(.text .text.*)
        *libhs_runtime.a:cpuid_flags.c.o(.text .text.*)
        *libhs_runtime.a:crc32.c.o(.text .text.*)
        *libhs_runtime.a:scratch.c.o(.text .text.*)
        *libhs_runtime.a:dispatcher.c.o(.text .text.*)
        *libhs_runtime.a:database.c.o(.text .text.*)
        *libhs_runtime.a:shufti.c.o(.text .text.*)
        *libhs_runtime.a:hwlm.c.o(.text .text.*)
        *libhs_runtime.a:fdr.c.o(.text .text.*)
    }
    .engines : { *libhs_runtime.a:*(.text .text.*) *libpcre2-8.a:*(.text .text.*) }
    .engines.data : { *libhs_runtime.a:*(.rodata .rodata.*) *libpcre2-8.a:*(.rodata .rodata.*) }
} INSERT AFTER .rodata;
