MODULE_big = heapscan_hot_oracle
SOURCES = update.c describe.c released.c expanded.c indirect.c
include $(PROJECT)/ffi/postgres/module.mk
