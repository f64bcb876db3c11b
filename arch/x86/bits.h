/* Bits and numbers of the x86 architecture, named as in Intel's and AMD's manuals. Facts only. */
#pragma once

#define CR0_PE (1ULL << 0)
#define CR0_MP (1ULL << 1)
#define CR0_ET (1ULL << 4)
#define CR0_NE (1ULL << 5)
#define CR0_WP (1ULL << 16)
#define CR0_PG (1ULL << 31)
#define CR4_PAE (1ULL << 5)
#define CR4_PGE (1ULL << 7)
#define CR4_OSFXSR (1ULL << 9)
#define CR4_OSXMMEXCPT (1ULL << 10)
#define CR4_PCIDE (1ULL << 17)
#define CR4_OSXSAVE (1ULL << 18)
#define CR4_PKE (1ULL << 22)
#define XCR0_AMX (3U << 17) /* TILECFG and TILEDATA */
#define EFER_SCE (1ULL << 0)
#define EFER_LME (1ULL << 8)
#define EFER_LMA (1ULL << 10)
#define EFER_NX (1ULL << 11)
#define RFLAGS_FIXED (1ULL << 1)
#define RFLAGS_IF (1ULL << 9)
#define RFLAGS_IOPL3 (3ULL << 12)
#define DR7_FIXED (1ULL << 10)

#define VECTOR_UD 6
#define VECTOR_PF 14
#define EXCEPTION_VECTORS 32

#define MSR_IA32_APIC_BASE 0x1b
#define MSR_IA32_TSC_ADJUST 0x3b
#define MSR_IA32_SPEC_CTRL 0x48
#define MSR_IA32_PRED_CMD 0x49
#define MSR_IA32_ARCH_CAPABILITIES 0x10a
#define MSR_IA32_TSX_CTRL 0x122
#define MSR_IA32_TSC_DEADLINE 0x6e0
#define MSR_X2APIC_BASE 0x800
#define MSR_EFER 0xc0000080
#define MSR_STAR 0xc0000081
#define MSR_FMASK 0xc0000084
#define MSR_KERNEL_GS_BASE 0xc0000102
#define SPEC_CTRL_IBRS (1ULL << 0)
#define SPEC_CTRL_BHI_DIS_S (1ULL << 10)
#define PRED_CMD_IBPB (1ULL << 0)
#define ARCH_CAP_IBRS_ALL (1ULL << 1)
#define ARCH_CAP_TSX_CTRL (1ULL << 7)
#define ARCH_CAP_BHI_NO (1ULL << 20)

#define APIC_BASE_EXTD (1ULL << 10)
#define APIC_MMIO_BASE 0xfee00000ULL
#define APIC_TPR 0x80
#define APIC_EOI 0xb0
#define APIC_SVR 0xf0
#define APIC_ICR 0x300
#define APIC_ICR_HIGH 0x310
#define APIC_LVT_TIMER 0x320
#define APIC_SELF_IPI 0x3f0
#define APIC_SVR_ENABLE (1U << 8)
#define APIC_ICR_ASSERT (1U << 14)
#define APIC_ICR_SELF (1U << 18)
#define APIC_ICR_ALL_BUT_SELF (3U << 18)
#define APIC_LVT_TSC_DEADLINE (2U << 17)
#define XAPIC_DESTINATION_SHIFT 24
#define XAPIC_MAX_ID 254
#define X2APIC_DESTINATION_SHIFT 32
#define X2APIC_MSR(offset) (MSR_X2APIC_BASE + ((offset) >> 4))

#define IOAPIC_MMIO_BASE 0xfec00000ULL
#define PIC_ELCR_PORT 0x4d0

#define INVPCID_ADDRESS 0
#define INVPCID_CONTEXT 1
#define INVPCID_ALL_WITH_GLOBALS 2
