//! A throwaway certificate authority, and one server certificate from it.

use std::fs;
use std::path::PathBuf;

use btls::asn1::Asn1Time;
use btls::bn::BigNum;
use btls::ec::{EcGroup, EcKey};
use btls::error::ErrorStack;
use btls::hash::MessageDigest;
use btls::nid::Nid;
use btls::pkey::{PKey, Private};
use btls::ssl::{SslAcceptor, SslFiletype, SslMethod};
use btls::x509::extension::{BasicConstraints, ExtendedKeyUsage, KeyUsage, SubjectAlternativeName};
use btls::x509::{X509, X509Name};
use tempfile::TempDir;

pub struct Authority(TempDir);

type Signed = (X509, PKey<Private>);

impl Default for Authority {
    fn default() -> Authority {
        let authority = Authority(TempDir::new().unwrap());
        let root = issue(None).unwrap();
        let (certificate, key) = issue(Some(&root)).unwrap();
        fs::write(authority.root_file(), root.0.to_pem().unwrap()).unwrap();
        fs::write(authority.certificate_file(), certificate.to_pem().unwrap()).unwrap();
        fs::write(authority.key_file(), key.private_key_to_pem_pkcs8().unwrap()).unwrap();
        authority
    }
}

impl Authority {
    /// For `FETCHGATE_CA_FILE`.
    pub fn root_file(&self) -> PathBuf {
        self.0.path().join("root.pem")
    }

    /// The server's certificate alone, as most servers send it.
    pub fn certificate_file(&self) -> PathBuf {
        self.0.path().join("server.pem")
    }

    pub fn key_file(&self) -> PathBuf {
        self.0.path().join("server.key")
    }

    pub fn acceptor(&self) -> SslAcceptor {
        let mut acceptor = SslAcceptor::mozilla_intermediate_v5(SslMethod::tls()).unwrap();
        acceptor.set_certificate_chain_file(self.certificate_file()).unwrap();
        acceptor.set_private_key_file(self.key_file(), SslFiletype::PEM).unwrap();
        acceptor.build()
    }
}

/// A root if there is no issuer.
fn issue(issuer: Option<&Signed>) -> Result<Signed, ErrorStack> {
    let key = PKey::from_ec_key(EcKey::generate(&*EcGroup::from_curve_name(Nid::X9_62_PRIME256V1)?)?)?;
    let mut name = X509Name::builder()?;
    name.append_entry_by_nid(Nid::COMMONNAME, if issuer.is_some() { "site.test" } else { "Test authority" })?;
    let name = name.build();

    let mut certificate = X509::builder()?;
    certificate.set_version(2)?;
    certificate.set_serial_number(&*BigNum::from_u32(1 + u32::from(issuer.is_some()))?.to_asn1_integer()?)?;
    certificate.set_subject_name(&name)?;
    certificate.set_issuer_name(issuer.map_or(&name, |(root, _)| root.subject_name()))?;
    certificate.set_pubkey(&key)?;
    certificate.set_not_before(&*Asn1Time::days_from_now(0)?)?;
    certificate.set_not_after(&*Asn1Time::days_from_now(7)?)?;
    let extensions = match issuer {
        None => [
            BasicConstraints::new().critical().ca().build()?,
            KeyUsage::new().critical().key_cert_sign().build()?,
        ],
        Some((root, _)) => {
            let context = certificate.x509v3_context(Some(root), None);
            let names = SubjectAlternativeName::new()
                .ip("127.0.0.1")
                .dns("site.test")
                .dns("*.site.test")
                .build(&context)?;
            [names, ExtendedKeyUsage::new().server_auth().build()?]
        }
    };
    for extension in &extensions {
        certificate.append_extension(extension)?;
    }
    certificate.sign(issuer.map_or(&key, |(_, key)| key), MessageDigest::sha256())?;
    Ok((certificate.build(), key))
}
