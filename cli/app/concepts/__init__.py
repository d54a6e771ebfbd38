"""Operations on concepts: browsing, corrections, review, and links between projects."""
