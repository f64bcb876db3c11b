# Installing and packaging. docs/install.md describes the targets.
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/exitlab
STRIP ?= $(call tool_prefix,$(ARCH))strip

FUNCTIONS = $(shell grep -o 'exitlab_[a-z_]*' bench/api/exitlab.map)
# The manual keeps the source tree's layout, so that its links hold. The examples stand beside it.
EXAMPLES = $(notdir $(wildcard docs/examples/*.*))
MANUAL = README.md CHANGELOG.md $(wildcard docs/*.md docs/*.png docs/*/*.md docs/lessons/*/*.c)
COMPLETION = $(DATADIR)/bash-completion/completions/exitlab

# The man page is written from --help, so a cross-build needs a command that runs here as well.
NATIVE_COMMAND := $(if $(filter $(NATIVE),$(ARCH)),$(BUILD),build)/exitlab
ifneq ($(ARCH),$(NATIVE))
$(NATIVE_COMMAND): FORCE
	@$(MAKE) ARCH=$(NATIVE) BUILD=build $@
endif

# $(call put,MODE,PATH) installs standard input.
put = install -D -m $1 /dev/stdin '$(DESTDIR)$2'
fill = sed -e 's|@VERSION@|$(VERSION)|' -e 's|@PREFIX@|$(PREFIX)|' -e 's|@DOCDIR@|$(DOCDIR)|' -e 's|@LIBS@|$(LIBRARY_LIBS)|' \
	-e 's|@LIBDIR@|$(subst $(PREFIX)/,$${prefix}/,$(LIBDIR))|' \
	-e 's|@INCLUDEDIR@|$(subst $(PREFIX)/,$${prefix}/,$(INCLUDEDIR))|'
refresh_loader = $(if $(DESTDIR),,@[ "$$(id -u)" != 0 ] || $(LDCONFIG))
LDCONFIG ?= ldconfig

.PHONY: install uninstall static dist deb
install: all $(NATIVE_COMMAND)
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(BUILD)/exitlab
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' bench/include/exitlab.h
	install -D -m 644 -t '$(DESTDIR)$(LIBDIR)' $(BUILD)/libexitlab.a
	install -m 644 $(BUILD)/$(SONAME) '$(DESTDIR)$(LIBDIR)/libexitlab.so.$(VERSION)'
	ln -sf libexitlab.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libexitlab.so'
	install -D -m 644 bench/package/completion.bash '$(DESTDIR)$(COMPLETION)'
	install -D -m 644 -t '$(DESTDIR)$(DOCDIR)/examples' $(addprefix docs/examples/,$(EXAMPLES))
	@for page in $(MANUAL); do install -D -m 644 $$page '$(DESTDIR)$(DOCDIR)'/$$page || exit; done
	ln -sfn ../examples '$(DESTDIR)$(DOCDIR)/docs/examples'
	@$(fill) bench/package/exitlab.pc.in | $(call put,644,$(LIBDIR)/pkgconfig/exitlab.pc)
	@page=$$(bench/package/manual $(NATIVE_COMMAND) <docs/man/exitlab.1.in) && \
		printf '%s\n' "$$page" | $(fill) | $(call put,644,$(MANDIR)/man1/exitlab.1)
	@$(fill) docs/man/libexitlab.3.in | $(call put,644,$(MANDIR)/man3/libexitlab.3)
	@for name in $(FUNCTIONS); do ln -sf libexitlab.3 '$(DESTDIR)$(MANDIR)'/man3/$$name.3 || exit; done
	$(refresh_loader)

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/exitlab' '$(DESTDIR)$(INCLUDEDIR)/exitlab.h' '$(DESTDIR)$(COMPLETION)'
	@rm -f $(foreach name,libexitlab.a libexitlab.so $(SONAME) libexitlab.so.$(VERSION) \
		pkgconfig/exitlab.pc,'$(DESTDIR)$(LIBDIR)/$(name)') \
		$(foreach name,man1/exitlab.1 $(patsubst %,man3/%.3,libexitlab $(FUNCTIONS)),'$(DESTDIR)$(MANDIR)/$(name)') \
		$(foreach name,$(addprefix examples/,$(EXAMPLES)) docs/examples $(MANUAL),'$(DESTDIR)$(DOCDIR)/$(name)')
	@find '$(DESTDIR)$(DOCDIR)' -type d -empty -delete 2>/dev/null || true
	$(refresh_loader)

# The usual command loads capstone when it needs it, which a static one cannot.
static: $(BUILD)/exitlab-static
$(BUILD)/exitlab-static: $(COMMAND_OBJECTS:%/teach/decoder.o=%/teach/decoder-static.o) $(BUILD)/internal.a
	$(link) -static -s -lcapstone $(COMMAND_LIBS)

dist:
	@bench/package/tarball exitlab-$(VERSION) $(BUILD)

DEB_ARCH_x86 := amd64
DEB_ARCH_arm64 := arm64
DEB_ROOT = $(abspath $(BUILD)/deb)
deb: all $(NATIVE_COMMAND)
	@rm -rf '$(DEB_ROOT)'
	@umask 022 && $(MAKE) -s install DESTDIR='$(DEB_ROOT)' PREFIX=/usr LIBDIR=/usr/lib/$(TRIPLET_$(ARCH))
	@STRIP=$(STRIP) bench/package/deb '$(DEB_ROOT)' $(VERSION) $(SOVERSION) $(DEB_ARCH_$(ARCH)) \
		$(NATIVE_COMMAND) $(LIBRARY_LIBS)
