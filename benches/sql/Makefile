MODULE_big = heapscan_floor
SOURCES = floor.c
include $(PROJECT)/ffi/postgres/module.mk
