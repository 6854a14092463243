# Builds build/dist/kiln-ARCH.tar.gz. What they are built from is kept in build/cross.

ARCHES := x86_64 aarch64 ppc64le
CROSS := build/cross
PROGRAMS := kiln-agent kiln-supervisor kiln
GLIBC := $(CROSS)/glibc/conda-meta/history

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all headers manuals $(ARCHES)

all: $(ARCHES)

$(ARCHES): %: $(CROSS)/%/usr/lib/libcurl.a | headers manuals
	@$(MAKE) -s -f scripts/build.mk VARIANT=dist ARCH=$* $(addprefix $(CROSS)/$*/bin/,$(PROGRAMS))
	@scripts/dist/pack.sh $* $(PROGRAMS)

# The three builds share these, and would race to write them.
headers:
	@$(MAKE) -s -f scripts/build.mk queries

# They come from the programs' own tables, so from programs that this machine can run.
manuals: | headers
	@$(MAKE) -s -f scripts/build.mk build/bin/kiln build/bin/kiln-agent
	@node man/build.mjs build/bin $(CROSS)/manuals kiln kiln-agent

$(CROSS)/%/usr/lib/libcurl.a: $(CROSS)/fetched scripts/dist/curl.sh | $(GLIBC)
	@scripts/dist/curl.sh $*

$(CROSS)/fetched: scripts/dist/fetch.sh | $(GLIBC)
	@echo "fetch Debian's static libraries and its curl source"
	@scripts/dist/fetch.sh $(CROSS)
	@touch $@

$(GLIBC):
	@command -v micromamba >/dev/null || \
		{ echo "make dist needs micromamba on the PATH, to install conda-forge's glibc 2.17." >&2; exit 1; }
	@micromamba create -q -y -p $(CURDIR)/$(CROSS)/glibc -c conda-forge --override-channels \
		$(foreach platform,64 aarch64 ppc64le,sysroot_linux-$(platform)=2.17)
