from typing import Any

from django.db import models
from jwcrypto.jwk import JWK

_RSA_BITS = 3072


class SigningKey(models.Model):
    """An RSA key for RS256, one for each purpose."""

    purpose = models.CharField(max_length=40, primary_key=True)
    private_pem = models.TextField()
    public_pem = models.TextField()

    @classmethod
    def of(cls, purpose: str) -> "SigningKey":
        if found := cls.objects.filter(pk=purpose).first():
            return found
        key = JWK.generate(kty="RSA", size=_RSA_BITS)
        pems = {
            "private_pem": key.export_to_pem(private_key=True, password=None).decode(),
            "public_pem": key.export_to_pem().decode(),
        }
        return cls.objects.get_or_create(purpose=purpose, defaults=pems)[0]

    @property
    def jwk(self) -> dict[str, Any]:
        """The public key as a JSON Web Key, with its thumbprint as `kid`."""
        public = JWK.from_pem(self.public_pem.encode()).export_public(as_dict=True)
        return {**public, "alg": "RS256", "use": "sig"}
