MODULE_big = heapscan_bench
SOURCES = race.c changed.c collect.c deform.c
include $(PROJECT)/ffi/postgres/module.mk
