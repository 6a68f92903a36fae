MODULE_big = heapscan_oracle
SOURCES = oracle.c host.c visibility.c chains.c bitmaps.c deform.c quals.c writer.c
include $(PROJECT)/ffi/postgres/module.mk
