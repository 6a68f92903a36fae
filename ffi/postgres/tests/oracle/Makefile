MODULE_big = heapscan_oracle
SOURCES = oracle.c visibility.c deform.c quals.c writer.c
include $(PROJECT)/ffi/postgres/module.mk
