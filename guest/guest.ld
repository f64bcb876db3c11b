/* The guest image. The loader checks these addresses against abi.h. */
ENTRY(arch_start)

PHDRS {
    code PT_LOAD FLAGS(5); /* read, execute */
    data PT_LOAD FLAGS(6); /* read, write */
}

SECTIONS {
    . = 0x200000; /* ABI_CODE_BASE */
    .text : { *(.text*) } :code
    .rodata : { *(.rodata*) } :code
    . = 0x404000; /* past struct abi_boot, at ABI_BOOT_BASE */
    /* Every vCPU reads the parameters, so they share no cache line with what is written. */
    .data : { *(.data.parameters) . = ALIGN(128); *(.data*) } :data
    .bss : { *(.bss*) *(COMMON) } :data
    /DISCARD/ : { *(.note*) *(.comment) *(.eh_frame*) }
}
