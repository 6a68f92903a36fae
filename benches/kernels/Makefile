MODULE_big = heapscan_bench
SOURCES = race.c collect.c deform.c
include $(PROJECT)/ffi/postgres/module.mk
