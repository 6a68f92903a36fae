MODULE_big = heapscan_bench
SOURCES = race.c bitmap.c chain.c changed.c collect.c deform.c
include $(PROJECT)/ffi/postgres/module.mk
