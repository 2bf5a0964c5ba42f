//! Gives a TLS handshake the traits of a profile.

use std::io::{self, Write};

use btls::error::ErrorStack;
use btls::ssl::{
    CertificateCompressionAlgorithm as Algorithm, CertificateCompressor, ConnectConfiguration, SslConnector,
    SslOptions, SslVersion,
};
use egress::Roots;
use wreq::tls::compress::{self, Codec};
use wreq::tls::{AlpnProtocol, TlsOptions, TlsVersion};

use crate::profile::Profile;

pub fn configure(
    profile: &Profile,
    roots: &Roots,
    http1_only: bool,
) -> Result<ConnectConfiguration, ErrorStack> {
    let traits = &profile.tls;
    let mut config = profile.connector.get_or_init(|| connector(traits, roots)).clone()?.configure()?;
    let offers_http2 = !http1_only
        && traits.alpn_protocols.as_ref().is_none_or(|offered| offered.contains(&AlpnProtocol::HTTP2));
    config.set_alpn_protos(if offers_http2 { b"\x02h2\x08http/1.1" } else { b"\x08http/1.1" })?;
    if traits.alps_protocols.as_ref().is_some_and(|protocols| !protocols.is_empty()) {
        config.add_application_settings(b"h2")?;
        config.set_alps_use_new_codepoint(traits.alps_use_new_codepoint);
    }
    if let Some(shares) = &traits.key_shares {
        config.set_client_key_shares(shares)?;
    }
    config.set_enable_ech_grease(traits.enable_ech_grease);
    Ok(config)
}

/// It resumes no sessions, since a ticket would let a site link one caller's requests to another's.
fn connector(traits: &TlsOptions, roots: &Roots) -> Result<SslConnector, ErrorStack> {
    let mut tls = roots.connector()?;
    tls.set_min_proto_version(Some(SslVersion::TLS1_2))?;
    tls.set_max_proto_version(
        (traits.max_tls_version == Some(TlsVersion::TLS_1_2)).then_some(SslVersion::TLS1_2),
    )?;

    let mut withheld = SslOptions::empty();
    withheld.set(SslOptions::NO_TICKET, !traits.session_ticket);
    withheld.set(SslOptions::NO_PSK_DHE_KE, !traits.psk_dhe_ke);
    withheld.set(SslOptions::NO_RENEGOTIATION, !traits.renegotiation);
    tls.set_options(withheld);
    tls.set_grease_enabled(traits.grease_enabled == Some(true));
    tls.set_permute_extensions(traits.permute_extensions == Some(true));
    tls.set_preserve_tls13_cipher_list(traits.preserve_tls13_cipher_list == Some(true));
    if traits.enable_ocsp_stapling {
        tls.enable_ocsp_stapling();
    }
    if traits.enable_signed_cert_timestamps {
        tls.enable_signed_cert_timestamps();
    }
    if let Some(limit) = traits.record_size_limit {
        tls.set_record_size_limit(limit);
    }
    if let Some(prefers_aes) = traits.aes_hw_override {
        tls.set_aes_hw_override(prefers_aes);
    }

    traits.cipher_list.iter().try_for_each(|list| tls.set_cipher_list(list))?;
    traits.curves_list.iter().try_for_each(|list| tls.set_curves_list(list))?;
    traits.sigalgs_list.iter().try_for_each(|list| tls.set_sigalgs_list(list))?;
    traits.delegated_credentials.iter().try_for_each(|list| tls.set_delegated_credentials(list))?;
    traits.extension_permutation.iter().try_for_each(|order| tls.set_extension_permutation(order))?;
    for &codec in traits.certificate_compressors.iter().flat_map(|codecs| codecs.iter()) {
        match codec.algorithm() {
            Algorithm::ZLIB => tls.add_certificate_compression_algorithm(Decompressor::<0>(codec)),
            Algorithm::BROTLI => tls.add_certificate_compression_algorithm(Decompressor::<1>(codec)),
            _ => tls.add_certificate_compression_algorithm(Decompressor::<2>(codec)),
        }?;
    }
    Ok(tls.build())
}

/// BoringSSL's binding wants a type for each algorithm.
struct Decompressor<const WHICH: usize>(&'static dyn compress::CertificateCompressor);

impl<const WHICH: usize> CertificateCompressor for Decompressor<WHICH> {
    const ALGORITHM: Algorithm = [Algorithm::ZLIB, Algorithm::BROTLI, Algorithm::ZSTD][WHICH];
    const CAN_COMPRESS: bool = false;
    const CAN_DECOMPRESS: bool = true;

    fn decompress<W: Write>(&self, input: &[u8], output: &mut W) -> io::Result<()> {
        match self.0.decompress() {
            Codec::Pointer(run) => run(input, output),
            Codec::Dynamic(run) => run(input, output),
        }
    }
}
