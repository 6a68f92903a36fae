MODULE_big = heapscan_oracle
SOURCES = oracle.c host.c visibility.c chains.c bitmaps.c deform.c quals.c writer.c
PG_CPPFLAGS += -I$(PROJECT)/ffi/testing
include $(PROJECT)/ffi/postgres/module.mk
$(OBJS): $(PROJECT)/ffi/testing/tbm_pages.h
