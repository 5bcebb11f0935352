-- The first release's additions are millions of rows that say no more than `added_in` does.
delete from change where release_id = 1;
