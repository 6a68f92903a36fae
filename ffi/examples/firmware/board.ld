/* A small part of QEMU's mps2-an386. The stack is lowest in RAM, so that an overflow overwrites no data. */
MEMORY {
    FLASH (rx) : ORIGIN = 0x00000000, LENGTH = 256K
    RAM (rw) : ORIGIN = 0x20000000, LENGTH = 64K
}

ENTRY(reset)

SECTIONS {
    .text : { KEEP(*(.vectors)) *(.text .text.*) } > FLASH
    .rodata : { *(.rodata .rodata.*) . = ALIGN(8); } > FLASH
    .stack (NOLOAD) : { stack_bottom = .; . += 16K; stack_top = .; } > RAM
    .data : ALIGN(8) { data_start = .; *(.data .data.*) data_end = .; } > RAM AT > FLASH
    data_in_flash = LOADADDR(.data);
    .bss (NOLOAD) : { bss_start = .; *(.bss .bss.*) bss_end = .; } > RAM
    /* Nothing unwinds. */
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab*) }
}
