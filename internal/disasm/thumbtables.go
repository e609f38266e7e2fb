package disasm

// The instructions of Thumb that compilers commonly use, with two bytes and with four. See [pattern] for the notation.
var (
	narrowThumb = patternTable(narrowPatterns)
	wideThumb   = patternTable(wideControlPatterns + wideMemoryPatterns + wideArithmeticPatterns)
)

const narrowPatterns = `
	0000_0000_00mm_mddd mov<S> <rd>, <rm>
	0000_0iii_iimm_mddd lsl<S> <rd>, <rm>, #<ui>
	0000_1iii_iimm_mddd lsr<S> <rd>, <rm>, #<ni>
	0001_0iii_iimm_mddd asr<S> <rd>, <rm>, #<ni>
	0001_100m_mmnn_nddd add<S> <rd>, <rn>, <rm>
	0001_101m_mmnn_nddd sub<S> <rd>, <rn>, <rm>
	0001_110i_iinn_nddd add<S> <rd>, <rn>, #<ui>
	0001_111i_iinn_nddd sub<S> <rd>, <rn>, #<ui>
	0010_0ddd_iiii_iiii mov<S> <rd>, #<ui>
	0010_1ddd_iiii_iiii cmp <rd>, #<ui>
	0011_0ddd_iiii_iiii add<S> <rd>, #<ui>
	0011_1ddd_iiii_iiii sub<S> <rd>, #<ui>
	0100_0000_00mm_mddd and<S> <rd>, <rm>
	0100_0000_01mm_mddd eor<S> <rd>, <rm>
	0100_0000_10mm_mddd lsl<S> <rd>, <rm>
	0100_0000_11mm_mddd lsr<S> <rd>, <rm>
	0100_0001_00mm_mddd asr<S> <rd>, <rm>
	0100_0001_01mm_mddd adc<S> <rd>, <rm>
	0100_0001_10mm_mddd sbc<S> <rd>, <rm>
	0100_0001_11mm_mddd ror<S> <rd>, <rm>
	0100_0010_00mm_mddd tst <rd>, <rm>
	0100_0010_01mm_mddd neg<S> <rd>, <rm>
	0100_0010_10mm_mddd cmp <rd>, <rm>
	0100_0010_11mm_mddd cmn <rd>, <rm>
	0100_0011_00mm_mddd orr<S> <rd>, <rm>
	0100_0011_01mm_mddd mul<S> <rd>, <rm>
	0100_0011_10mm_mddd bic<S> <rd>, <rm>
	0100_0011_11mm_mddd mvn<S> <rd>, <rm>
	0100_0100_dmmm_mddd add <rd>, <rm>
	0100_0101_dmmm_mddd cmp <rd>, <rm>
	0100_0110_1100_0000 nop
	0100_0110_dmmm_mddd mov <rd>, <rm>
	0100_0111_0mmm_m000 bx <rm>
	0100_0111_1mmm_m000 blx <rm>
	0100_1ttt_iiii_iiii ldr <rt>, [pc, #<wi>]<pw>
	0101_000m_mmnn_nttt str <rt>, [<rn>, <rm>]
	0101_001m_mmnn_nttt strh <rt>, [<rn>, <rm>]
	0101_010m_mmnn_nttt strb <rt>, [<rn>, <rm>]
	0101_011m_mmnn_nttt ldrsb <rt>, [<rn>, <rm>]
	0101_100m_mmnn_nttt ldr <rt>, [<rn>, <rm>]
	0101_101m_mmnn_nttt ldrh <rt>, [<rn>, <rm>]
	0101_110m_mmnn_nttt ldrb <rt>, [<rn>, <rm>]
	0101_111m_mmnn_nttt ldrsh <rt>, [<rn>, <rm>]
	0110_0iii_iinn_nttt str <rt>, [<rn>, #<wi>]
	0110_1iii_iinn_nttt ldr <rt>, [<rn>, #<wi>]
	0111_0iii_iinn_nttt strb <rt>, [<rn>, #<ui>]
	0111_1iii_iinn_nttt ldrb <rt>, [<rn>, #<ui>]
	1000_0iii_iinn_nttt strh <rt>, [<rn>, #<hi>]
	1000_1iii_iinn_nttt ldrh <rt>, [<rn>, #<hi>]
	1001_0ttt_iiii_iiii str <rt>, [sp, #<wi>]
	1001_1ttt_iiii_iiii ldr <rt>, [sp, #<wi>]
	1010_0ddd_iiii_iiii add <rd>, pc, #<wi><pw>
	1010_1ddd_iiii_iiii add <rd>, sp, #<wi>
	1011_0000_0iii_iiii add sp, #<wi>
	1011_0000_1iii_iiii sub sp, #<wi>
	1011_00i1_iiii_innn cbz <rn>, <jf>
	1011_10i1_iiii_innn cbnz <rn>, <jf>
	1011_0010_00mm_mddd sxth <rd>, <rm>
	1011_0010_01mm_mddd sxtb <rd>, <rm>
	1011_0010_10mm_mddd uxth <rd>, <rm>
	1011_0010_11mm_mddd uxtb <rd>, <rm>
	1011_010L_llll_llll push <ll>
	1011_110P_llll_llll pop <ll>
	1011_1010_00mm_mddd rev <rd>, <rm>
	1011_1010_01mm_mddd rev16 <rd>, <rm>
	1011_1010_11mm_mddd revsh <rd>, <rm>
	1011_1110_iiii_iiii bkpt <ui>
	1011_1111_0000_0000 nop
	1011_1111_0001_0000 yield
	1011_1111_0010_0000 wfe
	1011_1111_0011_0000 wfi
	1011_1111_0100_0000 sev
	1100_0nnn_llll_llll stmia <rn>!, <ll>
	1100_1nnn_llll_llll ldmia <rn><B>, <ll>
	1101_1110_iiii_iiii udf #<ui>
	1101_1111_iiii_iiii svc <ui>
	1101_cccc_iiii_iiii b<cc>.n <js>
	1110_0iii_iiii_iiii b.n <js>
`

const wideControlPatterns = `
	1111_0011_1010_1111_1000_0000_0000_0000 nop.w
	1111_0011_1011_1111_1000_1111_0010_1111 clrex
	1111_0011_1011_1111_1000_1111_0100_iiii dsb <yi>
	1111_0011_1011_1111_1000_1111_0101_iiii dmb <yi>
	1111_0011_1011_1111_1000_1111_0110_iiii isb <yi>
	1111_0.11_1..._...._10.0_...._...._.... ?
	1111_0Scc_ccii_iiii_10J0_Kiii_iiii_iiii b<cc>.w <jc>
	1111_0Sii_iiii_iiii_10J1_Kiii_iiii_iiii b.w <jl>
	1111_0Sii_iiii_iiii_11J1_Kiii_iiii_iiii bl <jl>
	1111_0Sii_iiii_iiii_11J0_Kiii_iiii_iii0 blx <jx>
`

const wideMemoryPatterns = `
	1110_1000_10w0_nnnn_llll_llll_llll_llll stmia.w <rn><!>, <ll>
	1110_1000_10w1_nnnn_llll_llll_llll_llll ldmia.w <rn><!>, <ll>
	1110_1001_00w0_nnnn_llll_llll_llll_llll stmdb <rn><!>, <ll>
	1110_1001_00w1_nnnn_llll_llll_llll_llll ldmdb <rn><!>, <ll>
	1110_1000_0100_nnnn_tttt_dddd_0000_0000 strex <rd>, <rt>, [<rn>]
	1110_1000_0101_nnnn_tttt_1111_0000_0000 ldrex <rt>, [<rn>]
	1110_1000_0100_nnnn_tttt_dddd_iiii_iiii strex <rd>, <rt>, [<rn>, #<wi>]
	1110_1000_0101_nnnn_tttt_1111_iiii_iiii ldrex <rt>, [<rn>, #<wi>]
	1110_1000_1100_nnnn_tttt_1111_0100_dddd strexb <rd>, <rt>, [<rn>]
	1110_1000_1100_nnnn_tttt_1111_0101_dddd strexh <rd>, <rt>, [<rn>]
	1110_1000_1100_nnnn_tttt_vvvv_0111_dddd strexd <rd>, <rt>, <rv>, [<rn>]
	1110_1000_1101_nnnn_tttt_1111_0100_1111 ldrexb <rt>, [<rn>]
	1110_1000_1101_nnnn_tttt_1111_0101_1111 ldrexh <rt>, [<rn>]
	1110_1000_1101_nnnn_tttt_vvvv_0111_1111 ldrexd <rt>, <rv>, [<rn>]
	1110_1000_1101_nnnn_1111_0000_0000_mmmm tbb [<rn>, <rm>]
	1110_1000_1101_nnnn_1111_0000_0001_mmmm tbh [<rn>, <rm>, lsl #1]
	1110_1001_1100_nnnn_tttt_vvvv_0000_0000 strd <rt>, <rv>, [<rn>]
	1110_1001_u1w0_nnnn_tttt_vvvv_iiii_iiii strd <rt>, <rv>, [<rn>, #<-><wi>]<!>
	1110_1000_u110_nnnn_tttt_vvvv_iiii_iiii strd <rt>, <rv>, [<rn>], #<-><wi>
	1110_1001_1101_nnnn_tttt_vvvv_0000_0000 ldrd <rt>, <rv>, [<rn>]
	1110_1001_u1w1_nnnn_tttt_vvvv_iiii_iiii ldrd <rt>, <rv>, [<rn>, #<-><wi>]<!>
	1110_1000_u111_nnnn_tttt_vvvv_iiii_iiii ldrd <rt>, <rv>, [<rn>], #<-><wi>
	1111_1000_u001_1111_1111_iiii_iiii_iiii pld [pc, #<-><ui>]<pu>
	1111_1000_1001_nnnn_1111_iiii_iiii_iiii pld [<rn><Oi>]
	1111_1000_0001_nnnn_1111_1100_iiii_iiii pld [<rn>, #-<ui>]
	1111_100._.0.1_...._1111_...._...._.... ?
	1111_100._...0_1111_...._...._...._.... ?
	1111_1000_1000_nnnn_tttt_iiii_iiii_iiii strb.w <rt>, [<rn><Oi>]
	1111_1000_0000_nnnn_tttt_0000_00ii_mmmm strb.w <rt>, [<rn>, <rm><H>]
	1111_1000_0000_nnnn_tttt_1100_iiii_iiii strb.w <rt>, [<rn>, #-<ui>]
	1111_1000_0000_nnnn_tttt_11u1_iiii_iiii strb.w <rt>, [<rn>, #<-><ui>]!
	1111_1000_0000_nnnn_tttt_10u1_iiii_iiii strb.w <rt>, [<rn>], #<-><ui>
	1111_1000_u001_1111_tttt_iiii_iiii_iiii ldrb.w <rt>, [pc, #<-><ui>]<pu>
	1111_1000_1001_nnnn_tttt_iiii_iiii_iiii ldrb.w <rt>, [<rn><Oi>]
	1111_1000_0001_nnnn_tttt_0000_00ii_mmmm ldrb.w <rt>, [<rn>, <rm><H>]
	1111_1000_0001_nnnn_tttt_1100_iiii_iiii ldrb.w <rt>, [<rn>, #-<ui>]
	1111_1000_0001_nnnn_tttt_11u1_iiii_iiii ldrb.w <rt>, [<rn>, #<-><ui>]!
	1111_1000_0001_nnnn_tttt_10u1_iiii_iiii ldrb.w <rt>, [<rn>], #<-><ui>
	1111_1000_1010_nnnn_tttt_iiii_iiii_iiii strh.w <rt>, [<rn><Oi>]
	1111_1000_0010_nnnn_tttt_0000_00ii_mmmm strh.w <rt>, [<rn>, <rm><H>]
	1111_1000_0010_nnnn_tttt_1100_iiii_iiii strh.w <rt>, [<rn>, #-<ui>]
	1111_1000_0010_nnnn_tttt_11u1_iiii_iiii strh.w <rt>, [<rn>, #<-><ui>]!
	1111_1000_0010_nnnn_tttt_10u1_iiii_iiii strh.w <rt>, [<rn>], #<-><ui>
	1111_1000_u011_1111_tttt_iiii_iiii_iiii ldrh.w <rt>, [pc, #<-><ui>]<pu>
	1111_1000_1011_nnnn_tttt_iiii_iiii_iiii ldrh.w <rt>, [<rn><Oi>]
	1111_1000_0011_nnnn_tttt_0000_00ii_mmmm ldrh.w <rt>, [<rn>, <rm><H>]
	1111_1000_0011_nnnn_tttt_1100_iiii_iiii ldrh.w <rt>, [<rn>, #-<ui>]
	1111_1000_0011_nnnn_tttt_11u1_iiii_iiii ldrh.w <rt>, [<rn>, #<-><ui>]!
	1111_1000_0011_nnnn_tttt_10u1_iiii_iiii ldrh.w <rt>, [<rn>], #<-><ui>
	1111_1000_1100_nnnn_tttt_iiii_iiii_iiii str.w <rt>, [<rn><Oi>]
	1111_1000_0100_nnnn_tttt_0000_00ii_mmmm str.w <rt>, [<rn>, <rm><H>]
	1111_1000_0100_nnnn_tttt_1100_iiii_iiii str.w <rt>, [<rn>, #-<ui>]
	1111_1000_0100_nnnn_tttt_11u1_iiii_iiii str.w <rt>, [<rn>, #<-><ui>]!
	1111_1000_0100_nnnn_tttt_10u1_iiii_iiii str.w <rt>, [<rn>], #<-><ui>
	1111_1000_u101_1111_tttt_iiii_iiii_iiii ldr.w <rt>, [pc, #<-><ui>]<pu>
	1111_1000_1101_nnnn_tttt_iiii_iiii_iiii ldr.w <rt>, [<rn><Oi>]
	1111_1000_0101_nnnn_tttt_0000_00ii_mmmm ldr.w <rt>, [<rn>, <rm><H>]
	1111_1000_0101_nnnn_tttt_1100_iiii_iiii ldr.w <rt>, [<rn>, #-<ui>]
	1111_1000_0101_nnnn_tttt_11u1_iiii_iiii ldr.w <rt>, [<rn>, #<-><ui>]!
	1111_1000_0101_nnnn_tttt_10u1_iiii_iiii ldr.w <rt>, [<rn>], #<-><ui>
	1111_1001_u001_1111_tttt_iiii_iiii_iiii ldrsb.w <rt>, [pc, #<-><ui>]<pu>
	1111_1001_1001_nnnn_tttt_iiii_iiii_iiii ldrsb.w <rt>, [<rn><Oi>]
	1111_1001_0001_nnnn_tttt_0000_00ii_mmmm ldrsb.w <rt>, [<rn>, <rm><H>]
	1111_1001_0001_nnnn_tttt_1100_iiii_iiii ldrsb.w <rt>, [<rn>, #-<ui>]
	1111_1001_0001_nnnn_tttt_11u1_iiii_iiii ldrsb.w <rt>, [<rn>, #<-><ui>]!
	1111_1001_0001_nnnn_tttt_10u1_iiii_iiii ldrsb.w <rt>, [<rn>], #<-><ui>
	1111_1001_u011_1111_tttt_iiii_iiii_iiii ldrsh.w <rt>, [pc, #<-><ui>]<pu>
	1111_1001_1011_nnnn_tttt_iiii_iiii_iiii ldrsh.w <rt>, [<rn><Oi>]
	1111_1001_0011_nnnn_tttt_0000_00ii_mmmm ldrsh.w <rt>, [<rn>, <rm><H>]
	1111_1001_0011_nnnn_tttt_1100_iiii_iiii ldrsh.w <rt>, [<rn>, #-<ui>]
	1111_1001_0011_nnnn_tttt_11u1_iiii_iiii ldrsh.w <rt>, [<rn>, #<-><ui>]!
	1111_1001_0011_nnnn_tttt_10u1_iiii_iiii ldrsh.w <rt>, [<rn>], #<-><ui>
`

const wideArithmeticPatterns = `
	1111_0i00_0001_nnnn_0iii_1111_iiii_iiii tst.w <rn>, #<xi>
	1111_0i00_1001_nnnn_0iii_1111_iiii_iiii teq <rn>, #<xi>
	1111_0i01_0001_nnnn_0iii_1111_iiii_iiii cmn.w <rn>, #<xi>
	1111_0i01_1011_nnnn_0iii_1111_iiii_iiii cmp.w <rn>, #<xi>
	1111_0i00_010s_1111_0iii_dddd_iiii_iiii mov<s>.w <rd>, #<xi>
	1111_0i00_011s_1111_0iii_dddd_iiii_iiii mvn<s>.w <rd>, #<xi>
	1111_0i00_000s_nnnn_0iii_dddd_iiii_iiii and<s>.w <rd>, <rn>, #<xi>
	1111_0i00_001s_nnnn_0iii_dddd_iiii_iiii bic<s>.w <rd>, <rn>, #<xi>
	1111_0i00_010s_nnnn_0iii_dddd_iiii_iiii orr<s>.w <rd>, <rn>, #<xi>
	1111_0i00_011s_nnnn_0iii_dddd_iiii_iiii orn<s> <rd>, <rn>, #<xi>
	1111_0i00_100s_nnnn_0iii_dddd_iiii_iiii eor<s>.w <rd>, <rn>, #<xi>
	1111_0i01_000s_nnnn_0iii_dddd_iiii_iiii add<s>.w <rd>, <rn>, #<xi>
	1111_0i01_010s_nnnn_0iii_dddd_iiii_iiii adc<s>.w <rd>, <rn>, #<xi>
	1111_0i01_011s_nnnn_0iii_dddd_iiii_iiii sbc<s>.w <rd>, <rn>, #<xi>
	1111_0i01_101s_nnnn_0iii_dddd_iiii_iiii sub<s>.w <rd>, <rn>, #<xi>
	1111_0i01_110s_nnnn_0iii_dddd_iiii_iiii rsb<s> <rd>, <rn>, #<xi>
	1110_1010_0001_nnnn_0iii_1111_iikk_mmmm tst.w <rn>, <rm><H>
	1110_1010_1001_nnnn_0iii_1111_iikk_mmmm teq <rn>, <rm><H>
	1110_1011_0001_nnnn_0iii_1111_iikk_mmmm cmn.w <rn>, <rm><H>
	1110_1011_1011_nnnn_0iii_1111_iikk_mmmm cmp.w <rn>, <rm><H>
	1110_1010_010s_1111_0iii_dddd_iikk_mmmm mov<s>.w <rd>, <rm><H>
	1110_1010_011s_1111_0iii_dddd_iikk_mmmm mvn<s>.w <rd>, <rm><H>
	1110_1010_000s_nnnn_0iii_dddd_iikk_mmmm and<s>.w <rd>, <rn>, <rm><H>
	1110_1010_001s_nnnn_0iii_dddd_iikk_mmmm bic<s>.w <rd>, <rn>, <rm><H>
	1110_1010_010s_nnnn_0iii_dddd_iikk_mmmm orr<s>.w <rd>, <rn>, <rm><H>
	1110_1010_011s_nnnn_0iii_dddd_iikk_mmmm orn<s> <rd>, <rn>, <rm><H>
	1110_1010_100s_nnnn_0iii_dddd_iikk_mmmm eor<s>.w <rd>, <rn>, <rm><H>
	1110_1011_000s_nnnn_0iii_dddd_iikk_mmmm add<s>.w <rd>, <rn>, <rm><H>
	1110_1011_010s_nnnn_0iii_dddd_iikk_mmmm adc<s>.w <rd>, <rn>, <rm><H>
	1110_1011_011s_nnnn_0iii_dddd_iikk_mmmm sbc<s>.w <rd>, <rn>, <rm><H>
	1110_1011_101s_nnnn_0iii_dddd_iikk_mmmm sub<s>.w <rd>, <rn>, <rm><H>
	1110_1011_110s_nnnn_0iii_dddd_iikk_mmmm rsb<s> <rd>, <rn>, <rm><H>
	1111_0i10_0000_nnnn_0iii_dddd_iiii_iiii addw <rd>, <rn>, #<ui>
	1111_0i10_1010_nnnn_0iii_dddd_iiii_iiii subw <rd>, <rn>, #<ui>
	1111_0i10_0100_hhhh_0iii_dddd_iiii_iiii movw <rd>, #<vi>
	1111_0i10_1100_hhhh_0iii_dddd_iiii_iiii movt <rd>, #<vi>
	1111_0011_0100_nnnn_0iii_dddd_ii0w_wwww sbfx <rd>, <rn>, #<ui>, #<ow>
	1111_0011_1100_nnnn_0iii_dddd_ii0w_wwww ubfx <rd>, <rn>, #<ui>, #<ow>
	1111_0011_0110_1111_0iii_dddd_ii0w_wwww bfc <rd>, #<ui>, #<bw>
	1111_0011_0110_nnnn_0iii_dddd_ii0w_wwww bfi <rd>, <rn>, #<ui>, #<bw>
	1111_1010_0kks_nnnn_1111_dddd_0000_mmmm <kk><s>.w <rd>, <rn>, <rm>
	1111_1010_0000_1111_1111_dddd_1000_mmmm sxth.w <rd>, <rm>
	1111_1010_0000_nnnn_1111_dddd_1000_mmmm sxtah <rd>, <rn>, <rm>
	1111_1010_0001_1111_1111_dddd_1000_mmmm uxth.w <rd>, <rm>
	1111_1010_0001_nnnn_1111_dddd_1000_mmmm uxtah <rd>, <rn>, <rm>
	1111_1010_0100_1111_1111_dddd_1000_mmmm sxtb.w <rd>, <rm>
	1111_1010_0100_nnnn_1111_dddd_1000_mmmm sxtab <rd>, <rn>, <rm>
	1111_1010_0101_1111_1111_dddd_1000_mmmm uxtb.w <rd>, <rm>
	1111_1010_0101_nnnn_1111_dddd_1000_mmmm uxtab <rd>, <rn>, <rm>
	1111_1010_1000_nnnn_1111_dddd_0100_mmmm uadd8 <rd>, <rn>, <rm>
	1111_1010_1100_nnnn_1111_dddd_0101_mmmm uqsub8 <rd>, <rn>, <rm>
	1111_1010_1010_nnnn_1111_dddd_1000_mmmm sel <rd>, <rn>, <rm>
	1111_1010_1001_...._1111_dddd_1000_mmmm rev.w <rd>, <rm>
	1111_1010_1001_...._1111_dddd_1001_mmmm rev16.w <rd>, <rm>
	1111_1010_1001_...._1111_dddd_1010_mmmm rbit <rd>, <rm>
	1111_1010_1011_...._1111_dddd_1000_mmmm clz <rd>, <rm>
	1111_1011_0000_nnnn_1111_dddd_0000_mmmm mul.w <rd>, <rn>, <rm>
	1111_1011_0000_nnnn_aaaa_dddd_0000_mmmm mla <rd>, <rn>, <rm>, <ra>
	1111_1011_0000_nnnn_aaaa_dddd_0001_mmmm mls <rd>, <rn>, <rm>, <ra>
	1111_1011_0001_nnnn_1111_dddd_0000_mmmm smulbb <rd>, <rn>, <rm>
	1111_1011_0001_nnnn_aaaa_dddd_0000_mmmm smlabb <rd>, <rn>, <rm>, <ra>
	1111_1011_0101_nnnn_1111_dddd_0000_mmmm smmul <rd>, <rn>, <rm>
	1111_1011_0101_nnnn_aaaa_dddd_0000_mmmm smmla <rd>, <rn>, <rm>, <ra>
	1111_1011_1001_nnnn_1111_dddd_1111_mmmm sdiv <rd>, <rn>, <rm>
	1111_1011_1011_nnnn_1111_dddd_1111_mmmm udiv <rd>, <rn>, <rm>
	1111_1011_1000_nnnn_tttt_dddd_0000_mmmm smull <rt>, <rd>, <rn>, <rm>
	1111_1011_1010_nnnn_tttt_dddd_0000_mmmm umull <rt>, <rd>, <rn>, <rm>
	1111_1011_1100_nnnn_tttt_dddd_0000_mmmm smlal <rt>, <rd>, <rn>, <rm>
	1111_1011_1110_nnnn_tttt_dddd_0000_mmmm umlal <rt>, <rd>, <rn>, <rm>
	1111_1011_1110_nnnn_tttt_dddd_0110_mmmm umaal <rt>, <rd>, <rn>, <rm>
`
